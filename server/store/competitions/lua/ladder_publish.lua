#!lua flags=allow-oom
-- Stores a season's table, unless the stored one reflects as many changes.
--
-- KEYS  the season's tally
-- ARGV  the changes that the table reflects, the table
-- Returns 1 if it did.
if tonumber(redis.call('HGET', KEYS[1], 'fitted') or 0) >= tonumber(ARGV[1]) then return 0 end
redis.call('HSET', KEYS[1], 'fitted', ARGV[1], 'table', ARGV[2])
return 1
