-- The files of a split plan, from which the tests of each shard can be derived.

ALTER TABLE split_plans ADD COLUMN run_key TEXT NOT NULL DEFAULT '';
-- The sorted file names, one on each line, compressed with zstd.
ALTER TABLE split_plans ADD COLUMN files BYTEA;
