#!lua flags=allow-oom
-- Changes a tournament, if no one else has since it was read.
--
-- KEYS  the tournament, the unfinished tournaments
-- ARGV  its lower-case name, the revision that was read, when to look at it (empty once it is over);
--       then fields and their values, where an empty value deletes the field
-- Returns 1, or 0 if it has changed.
if redis.call('HGET', KEYS[1], 'revision') ~= ARGV[2] then return 0 end
for i = 4, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('HDEL', KEYS[1], ARGV[i])
  else
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
  end
end
if ARGV[3] == '' then
  redis.call('ZREM', KEYS[2], ARGV[1])
else
  redis.call('ZADD', KEYS[2], ARGV[3], ARGV[1])
end
return 1
