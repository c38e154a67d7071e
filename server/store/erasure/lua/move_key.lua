#!lua flags=allow-oom
-- Renames a key. If the new one exists, the old one is a late write under a replaced name, and is dropped.
--
-- KEYS  the key, its new name
if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('RENAMENX', KEYS[1], KEYS[2]) == 0 then
  redis.call('UNLINK', KEYS[1])
end
