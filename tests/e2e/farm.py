"""A build farm that knows the true numbers of every commit, and holds `check` to them.

Each file has one kernel. Jobs are cancelled, fail, are retried, compile only what changed, hit a
compiler cache, come in shards and variants, and upload late. Branches merge, fork and are
rewritten. A runner (farm_runners.py) takes the jobs to ptxtrack.
"""
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from builds import building
from harness import kernel_log

FILES = "abcd"
# On sm_80 each of these holds fewer warps than the one before, so every rise fails.
REGISTERS = [32, 64, 128]
FAILURE = "ninja: build stopped: subcommand failed.\n"


@dataclass(eq=False)
class Commit:
    number: int
    parents: list
    truth: dict  # (variant, file) to registers
    sha: str = ""

    def first_parents(self):
        commit = self
        while commit:
            yield commit
            commit = commit.parents[0] if commit.parents else None

    def ancestors(self):
        seen, queue = {self}, [self]
        for commit in queue:
            queue += [parent for parent in commit.parents if parent not in seen]
            seen.update(commit.parents)
        return queue


@dataclass
class Upload:
    log: str
    partial: bool
    shard: str = None


@dataclass(eq=False)
class Job:
    commit: Commit
    branch: str  # for a pull request, the one that it comes from
    variant: str
    clone: str  # "full", "shallow", or "offline": shallow, and it cannot fetch
    before: Commit = None
    request: int = None
    uploads: list = field(default_factory=list)
    succeeded: bool = True


class Farm:
    def __init__(self, runner, rng):
        self.runner, self.rng = runner, rng
        self.variants = ["default", "debug"][: rng.choice([1, 1, 2])]
        self.incremental = rng.random() < 0.5
        self.shards = ["ab", "cd"] if rng.random() < 0.25 else [FILES]
        self.clones = rng.choice([["full"], ["shallow"], ["full", "shallow", "offline"]])
        self.trouble = rng.choice([0.05, 0.2, 0.4])
        self.tips, self.workspaces, self.late = {}, {}, []
        self.complete, self.pushed_to_main = set(), set()
        self.silent_files = defaultdict(set)
        self.commit_count = 0
        self.tally = Counter()

    def commit(self, parents, truth, changes=0):
        truth = dict(truth)
        for key in self.rng.sample(sorted(truth), changes):
            truth[key] = self.rng.choice(REGISTERS)
        self.commit_count += 1
        commit = Commit(self.commit_count, parents, truth)
        commit.sha = self.runner.make_commit(commit)
        return commit

    def extend(self, commit):
        for _ in range(self.rng.choice([1, 1, 1, 2, 3])):
            commit = self.commit([commit], commit.truth, self.rng.choice([0, 1, 1, 2]))
        return commit

    def merge_base(self, commit):
        ancestors = set(commit.ancestors())
        return next(each for each in self.tips["main"].first_parents() if each in ancestors)

    def merge(self, parents, topic):
        base, main = self.merge_base(topic).truth, self.tips["main"].truth
        own = {key: value for key, value in topic.truth.items() if value != base[key]}
        return self.commit(parents, main | own)

    def push(self, branch, commit, reliable=False):
        before = self.tips.get(branch)
        self.tips[branch] = commit
        self.runner.move_branch(branch, commit)
        if branch == "main":
            self.pushed_to_main.update(commit.first_parents())
        self.start(commit, branch, reliable, before=before)

    def step(self):
        rng, main = self.rng, self.tips["main"]
        name = rng.choice(["left", "right"]) + str(self.tally["merged topics"])
        topic = self.tips.get(name)
        action = rng.choices(["main", "topic", "request", "update", "merge", "amend", "rewind"],
                             [5, 5, 3, 1, 1, 1, 0.4])[0]
        if action == "rewind" and main.parents:
            # Until a job of the rewritten branch uploads, nobody can know of it.
            self.push("main", self.extend(main.parents[0]), reliable=True)
        elif action in ("main", "rewind"):
            self.push("main", self.extend(main))
        elif action == "topic" or not topic:
            self.push(name, self.extend(topic or rng.choice(list(main.first_parents())[:3])))
        elif action == "request":
            # A fork's branch may well be called main.
            self.start(self.merge([main, topic], topic), rng.choice([name, "main"]), False,
                       request=1 + list(self.tips).index(name))
        elif action == "update" and main not in topic.ancestors():
            self.push(name, self.merge([topic, main], topic))
        elif action == "merge":
            self.tally["merged topics"] += 1
            self.push("main", self.merge([main, topic], topic))
        else:
            self.push(name, self.commit(topic.parents, topic.truth, 1))

    def start(self, commit, branch, reliable, **details):
        for variant in self.rng.sample(self.variants, len(self.variants)):
            clone = "full" if reliable else self.rng.choice(self.clones)
            job = Job(commit, branch, variant, clone, **details)
            for files in self.shards:
                self.compile(job, files, reliable)
            self.rng.shuffle(job.uploads)
            if not reliable and self.rng.random() < self.trouble:
                self.late.append(job)
            else:
                self.deliver(job)

    def compile(self, job, files, reliable):
        """Runs one shard of a job, and keeps what its attempts have to upload."""
        rng = self.rng
        objects = {}
        if self.incremental and not reliable:
            objects = self.workspaces.setdefault((job.branch, job.request, job.variant), {})
        elif reliable:
            self.workspaces[job.branch, job.request, job.variant] = {
                file: job.commit.truth[job.variant, file] for file in FILES
            }
        troubled = not reliable and rng.random() < self.trouble
        fate = rng.choice(["cancelled", "failed", "retried", "cache hit"]) if troubled else "fine"
        self.tally[f"jobs: {fate}"] += 1

        def attempt(stops_early, silent=()):
            due = [f for f in files if objects.get(f) != job.commit.truth[job.variant, f]]
            done = rng.sample(due, rng.randrange(len(due) + 1)) if stops_early else due
            objects.update({f: job.commit.truth[job.variant, f] for f in done})
            log = "".join(building(f"{f}.cu") + kernel_log(f, objects[f])
                          for f in done if f not in silent)
            return Upload(log + (FAILURE if stops_early else "[100%] Built target app\n"),
                          self.incremental and not reliable,
                          files if len(self.shards) > 1 else None)

        if fate in ("fine", "cache hit"):
            hit = rng.choice(files) if fate == "cache hit" and not self.incremental else ""
            self.silent_files[job.commit, job.variant].update(hit)
            job.uploads.append(attempt(False, silent=hit))
            return
        first = attempt(True)
        job.uploads += [] if fate == "cancelled" else [first]
        if fate == "retried":
            if not self.incremental:
                objects.clear()
            job.uploads.append(attempt(False))
        else:
            job.succeeded = False

    def deliver(self, job):
        for upload in job.uploads:
            self.runner.ingest(job, upload, self)
        if job.succeeded:
            self.complete.add((job.commit, job.variant))
        is_merged = not self.is_on_main(job) and job.commit in self.tips["main"].ancestors()
        if job.uploads and not is_merged:
            self.verify(job)

    @staticmethod
    def is_on_main(job):
        return job.branch == "main" and not job.request

    def true_baseline(self, job):
        """The nearest build that can serve, and how many commits lie between."""
        start = job.commit.parents[0] if self.is_on_main(job) else self.merge_base(job.commit)
        return next((commit, skipped) for skipped, commit in enumerate(start.first_parents())
                    if (commit, job.variant) in self.complete)

    def verify(self, job):
        if not job.commit.parents:
            return
        answer = self.runner.check(job, self)
        if not job.succeeded:
            assert not answer or answer["verdict"] == "fail"
            self.tally["checks: unfinished build"] += 1
            return
        if not answer:
            assert job.clone == "offline", "refused, though the whole ancestry was at hand"
            self.tally["checks: refused for a cut ancestry"] += 1
            return
        baseline, skipped = self.true_baseline(job)
        assert answer["baseline"]["commit"] == baseline.sha, answer["baseline"]
        # Without git to ask, the count may be unknown, or start from before a force push.
        was_rewritten = self.pushed_to_main != set(self.tips["main"].first_parents())
        if job.clone != "offline":
            assert answer["baseline"]["skipped_commits"] == skipped, answer["baseline"]
        elif not was_rewritten:
            assert answer["baseline"]["skipped_commits"] in (skipped, None), answer["baseline"]
        self.tally["checks: " + self.classify(job, baseline, answer)] += 1

    def classify(self, job, baseline, answer):
        def truth(commit, file):
            return commit.truth[job.variant, file]

        worse = {f for f in FILES if truth(job.commit, f) > truth(baseline, f)}
        unseen = self.named_as_unseen(job, baseline, answer)
        if answer["verdict"] != "fail":
            assert worse <= unseen, f"silent pass: {worse - unseen} got worse"
            return "pass that named what it could not see" if worse else "right pass"
        failing = [change for change in answer["changes"] if change["severity"] == "fail"]
        assert failing
        for change in failing:
            file = change["name"]
            assert change["after"]["registers"] == truth(job.commit, file), "failed an old figure"
            # A kernel that the baseline did not see is held to its last sighting.
            assert file in worse or (file in unseen and any(
                change["before"]["registers"] == truth(commit, file) < truth(job.commit, file)
                for commit in baseline.first_parents()
            )), f"false alarm for {file}"
        return "right failure" if worse else "failure since a last sighting"

    def named_as_unseen(self, job, baseline, answer):
        """The kernels that the report says one of the two builds did not show."""
        told = " ".join(answer["notes"] + [finding["message"] for finding in answer["findings"]])
        unseen = {f for f in FILES if f"{f}.cu" in told}
        unseen |= {change["name"] for change in answer["changes"]
                   if not change["before"] or not change["after"]}
        if "last sighting" in told or "in neither build" in told:
            unseen |= self.silent_files[baseline, job.variant]
        return unseen

    def verify_end(self):
        """Once everything has arrived, no trace of the order of arrival may be left."""
        line = list(self.tips["main"].first_parents())
        variant = self.rng.choice(self.variants)
        self.push("main", self.extend(line[0]), reliable=True)
        built = [commit for commit in line if (commit, variant) in self.complete]
        self.verify(Job(self.rng.choice(built), "main", variant, "full"))
        listed = self.runner.commits_of_main(variant)
        assert listed <= {commit.sha for commit in self.pushed_to_main}
        tip = self.tips["main"]
        assert self.runner.head_of_main(variant) == tip.sha
        if len(self.variants) > 1:
            answers = [self.runner.check(Job(tip, "main", each, "full"), self)["verdict"]
                       for each in [None, *self.variants]]
            assert answers[0] == max(answers[1:], key=["pass", "warn", "fail"].index)

    def play(self, steps):
        truth = {(v, f): self.rng.choice(REGISTERS) for v in self.variants for f in FILES}
        self.push("main", self.commit([], truth), reliable=True)
        for _ in range(steps):
            self.step()
            while self.late and self.rng.random() < 0.3:
                self.deliver(self.late.pop(self.rng.randrange(len(self.late))))
        while self.late:
            self.deliver(self.late.pop(self.rng.randrange(len(self.late))))
        self.verify_end()
        return self.tally
