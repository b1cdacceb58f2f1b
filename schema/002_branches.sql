-- What git said of branches and tags when builds were uploaded.

-- The newest commit that a commit shares with a branch.
CREATE TABLE merge_base (
    commit_id INTEGER NOT NULL REFERENCES git_commit ON DELETE CASCADE,
    branch    TEXT NOT NULL,
    base_id   INTEGER NOT NULL REFERENCES git_commit ON DELETE CASCADE,
    PRIMARY KEY (commit_id, branch)
) STRICT, WITHOUT ROWID;
CREATE INDEX merge_base_by_base ON merge_base (base_id);

-- Where a branch was last seen to point. After a reset that is not its newest commit.
CREATE TABLE branch_head (
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    branch     TEXT NOT NULL,
    commit_id  INTEGER NOT NULL REFERENCES git_commit ON DELETE CASCADE,
    seen       INTEGER NOT NULL, -- seconds since 1970
    PRIMARY KEY (project_id, branch)
) STRICT, WITHOUT ROWID;
CREATE INDEX branch_head_by_commit ON branch_head (commit_id);

CREATE TABLE tag (
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    name       TEXT NOT NULL,
    commit_id  INTEGER NOT NULL REFERENCES git_commit ON DELETE CASCADE,
    PRIMARY KEY (project_id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX tag_by_commit ON tag (commit_id, name);
