"""A small CUDA project as text: its sources, headers and build file, and edits to them."""
from pathlib import Path

COMPILE = Path(__file__).resolve().with_name("compile")
LEVELS = 4
HEADERS = {"common.cuh": [], "tile.cuh": ["common.cuh"], "math.cuh": []}
TWIN_FOLDER = "build/tests"


class Source:
    def __init__(self, kernel, level, headers):
        self.kernel, self.level, self.headers, self.broken = kernel, level, headers, False

    def text(self):
        lines = [f'#include "{header}"' for header in self.headers]
        lines += [f"#define NAME {self.kernel}", f"#define OWN_LEVEL {self.level}"]
        # Enough that git follows a file that is renamed and edited at once.
        lines += [f"// {self.kernel}, line {number}" for number in range(20)]
        return "\n".join(lines + ["#error broken"] * self.broken) + "\n"


class Project:
    """`tool` is make or ninja. The other choices are ways in which people write Makefiles."""

    def __init__(self, random):
        self.random = random
        self.tool = random.choice(["make", "ninja"])
        by_hand = self.tool == "make"
        self.has_dependency_files = not by_hand or random.random() < 0.5
        self.uses_wildcard = by_hand and random.random() < 0.5
        self.tracks_flags = not by_hand or random.random() < 0.5
        self.count = self.flag = self.notes = 0
        self.header_levels = dict.fromkeys(HEADERS, 0)
        self.sources, self.twins, self.unlisted = {}, set(), set()
        for _ in range(3):
            self.add()

    def new_path(self):
        """Names have the length of those in the objects that are served."""
        self.count += 1
        return f"{self.random.choice(['src', 'lib'])}/f{self.count:05}.cu"

    def built(self):
        return sorted(set(self.sources) - self.unlisted)

    def pick(self):
        return self.random.choice(self.built())

    def other_level(self, level):
        return (level + self.random.randrange(1, LEVELS)) % LEVELS

    def add(self):
        path = self.new_path()
        headers = self.random.sample(sorted(HEADERS), self.random.randrange(2))
        self.sources[path] = Source(f"k{self.count:05}", self.random.randrange(LEVELS), headers)

    def edit(self):
        source = self.sources[self.pick()]
        source.level = self.other_level(source.level)

    def edit_header(self):
        header = self.random.choice(sorted(HEADERS))
        self.header_levels[header] = self.other_level(self.header_levels[header])

    def edit_flags(self):
        self.flag = self.other_level(self.flag)

    def edit_notes(self):
        self.notes += 1

    def break_source(self):
        self.sources[self.pick()].broken = True

    def mend(self):
        for source in self.sources.values():
            source.broken = False

    def delete(self):
        if len(self.built()) > 2:
            path = self.pick()
            del self.sources[path]
            self.twins.discard(path)

    def unlist(self):
        """Only a build file that can be read says that a source which stays is no longer built."""
        if self.tool == "ninja" and len(self.built()) > 2:
            path = self.pick()
            self.unlisted.add(path)
            self.twins.discard(path)

    def rename(self):
        old, new = self.pick(), self.new_path()
        if self.random.random() < 0.4:
            new = f"moved{self.count}/{Path(old).name}"
        self.sources[new] = self.sources.pop(old)
        if old in self.twins:
            self.twins ^= {old, new}

    def toggle_twins(self):
        self.twins = set() if self.twins else {self.pick()}

    def objects(self, folder, paths):
        return {f"{folder}/{path[:-len('.cu')]}.o": path for path in sorted(paths)}

    def makefile(self):
        listed = "$(wildcard */*.cu)" if self.uses_wildcard else " ".join(self.built())
        lines = [f"NVCCFLAGS = -DEXTRA={self.flag}",
                 f"OBJECTS = $(patsubst %.cu,build/%.o,{listed})"]
        if self.twins:
            lines.append(f"OBJECTS += {' '.join(self.objects(TWIN_FOLDER, self.twins))}")
        inputs = " Makefile" * self.tracks_flags
        if not self.has_dependency_files:
            inputs += "".join(f" include/{header}" for header in HEADERS)
        recipe = f"\t@{COMPILE} $(NVCCFLAGS){' -MD' * self.has_dependency_files} $< $@"
        lines.append("all: $(OBJECTS)")
        for folder in [TWIN_FOLDER] * bool(self.twins) + ["build"]:
            lines += [f"{folder}/%.o: %.cu{inputs}", recipe]
        return lines + ["-include $(OBJECTS:.o=.o.d)"] * self.has_dependency_files

    def ninja_file(self):
        lines = ["builddir = build", f"cuda_flags = -DEXTRA={self.flag}", "rule cuda",
                 f"  command = {COMPILE} $cuda_flags -MD $in $out", "  depfile = $out.d",
                 "  deps = gcc"]
        for target, folder, paths in ("all", "build", self.built()), ("t", TWIN_FOLDER, self.twins):
            objects = self.objects(folder, paths)
            lines += [f"build {output}: cuda {path}" for output, path in objects.items()]
            lines.append(f"build {target}: phony {' '.join(objects)}")
        return lines

    def files(self):
        files = {path: source.text() for path, source in self.sources.items()}
        for header, included in HEADERS.items():
            files[f"include/{header}"] = "".join(f'#include "{each}"\n' for each in included) + (
                f"#define {header[:-len('.cuh')].upper()} {self.header_levels[header]}\n")
        name, lines = (("Makefile", self.makefile()) if self.tool == "make"
                       else ("build.ninja", self.ninja_file()))
        return files | {name: "\n".join(lines) + "\n", ".gitignore": "/build/\n",
                        "NOTES": f"{self.notes}\n", "VERSION": "1.0\n"}
