-- A mark covers either a signature or the failure mode of an example failure. The example is copied,
-- because the mode is derived from it on every read and its run may be deleted.
CREATE TABLE new_marks (
  project BIGINT NOT NULL,
  cycle TEXT NOT NULL,
  signature TEXT NOT NULL,
  test BIGINT NOT NULL, -- 0 for every test of the cycle.
  example_fingerprint BIGINT NOT NULL, -- 0 for a mark on a signature, as is example_hash.
  example_hash BIGINT NOT NULL,
  example_failure BYTEA,
  example_signatures TEXT NOT NULL, -- Each is followed by a line feed.
  last_run BIGINT NOT NULL, -- The project's highest run id when the mark was set or migrated.
  cause BIGINT NOT NULL,
  note TEXT NOT NULL,
  example_message TEXT NOT NULL,
  run BIGINT NOT NULL,
  marked_by TEXT NOT NULL,
  marked_at BIGINT NOT NULL,
  revision BIGINT NOT NULL, -- The project's, which orders the marks.
  PRIMARY KEY (project, cycle, signature, test, example_fingerprint, example_hash)
);
INSERT INTO new_marks (project, cycle, signature, test, example_fingerprint, example_hash,
    example_signatures, last_run, cause, note, example_message, run, marked_by, marked_at, revision)
  SELECT project, cycle, signature, test, 0, 0, '',
    COALESCE((SELECT MAX(id) FROM runs WHERE runs.project = marks.project), 0),
    cause, note, example_message, run, marked_by, marked_at, revision
  FROM marks;
DROP TABLE marks;
ALTER TABLE new_marks RENAME TO marks;
