#!lua flags=allow-oom
-- Lists a thing as set aside, unless it is listed or the list is full.
--
-- KEYS  the list, the store's meta
-- ARGV  its name, its JSON, the most to list
if redis.call('HLEN', KEYS[1]) < tonumber(ARGV[3]) and redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 1 then
  redis.call('HINCRBY', KEYS[2], 'aside', 1)
end
