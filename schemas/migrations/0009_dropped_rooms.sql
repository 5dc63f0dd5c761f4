-- A room that is no longer surveyed. It keeps its number and its name, by which history is read.
ALTER TABLE rooms ADD dropped boolean NOT NULL DEFAULT false;
