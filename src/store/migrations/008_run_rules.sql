-- Counts local runs apart from CI runs. The name is empty for runs without a branch.
DROP TABLE branches;
CREATE TABLE branch_usage (
  project BIGINT NOT NULL,
  name TEXT NOT NULL,
  is_local BIGINT NOT NULL,
  runs BIGINT NOT NULL,
  targeted BIGINT NOT NULL,
  PRIMARY KEY (project, name, is_local)
);

-- Projects whose branch counts and run summaries are recomputed when the store is next opened.
CREATE TABLE outdated_projects (project BIGINT NOT NULL PRIMARY KEY);
INSERT INTO outdated_projects (project) SELECT DISTINCT project FROM runs;
