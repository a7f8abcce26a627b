-- From format 1 to format 2.

-- The further parts of a build's key. They are NULL in rows from format 1, and NULL matches any value.
ALTER TABLE attempts ADD COLUMN torch_key TEXT;
ALTER TABLE attempts ADD COLUMN recipe_key TEXT;
ALTER TABLE fits ADD COLUMN torch_key TEXT;

-- Whether what blocked an attempt may go away by itself.
ALTER TABLE attempts ADD COLUMN may_pass INTEGER NOT NULL DEFAULT 0;
UPDATE attempts SET may_pass = 1 WHERE outcome = 'blocked' AND step != '';

ALTER TABLE fits ADD COLUMN origin TEXT NOT NULL DEFAULT 'built';
UPDATE fits SET origin = 'imported' WHERE spec_key = '';

-- Notes on how a wheel was made. Unlike `notes`, they outlast a verification.
ALTER TABLE fits ADD COLUMN build_notes TEXT NOT NULL DEFAULT '[]';
UPDATE fits SET
  build_notes = (SELECT json_group_array(value) FROM json_each(notes) WHERE value GLOB 'it is the build of *'),
  notes = (SELECT json_group_array(value) FROM json_each(notes) WHERE value NOT GLOB 'it is the build of *')
WHERE notes GLOB '*"it is the build of *';

CREATE TABLE checks (
  wheel    INTEGER NOT NULL REFERENCES wheels,
  cell_key TEXT NOT NULL,
  name     TEXT NOT NULL,
  device   TEXT NOT NULL,  -- the GPU that it ran on. A key cannot be NULL, so none is ''
  position INTEGER NOT NULL,  -- in the order in which they ran
  result   TEXT NOT NULL,
  detail   TEXT NOT NULL,
  cause    TEXT,
  recorded INTEGER NOT NULL,
  PRIMARY KEY (wheel, cell_key, name, device)
) STRICT, WITHOUT ROWID;

-- Format 1 kept only the evidence, so a wheel gets just the checks that its evidence proves.
WITH proofs (name, position, evidence) AS (
  VALUES ('load', 0, 'imported'), ('load', 0, 'tested'), ('load', 0, 'gpu-tested'),
         ('test', 1, 'tested'), ('gpu_test', 1, 'gpu-tested'))
INSERT INTO checks
SELECT wheel, cell_key, name, '', position, 'passed', 'known from its evidence', NULL, recorded
FROM fits JOIN proofs USING (evidence);
