#!lua flags=allow-oom
-- Takes a thing off the list of those set aside. A match's time there becomes an outage of its own.
--
-- KEYS  the list, the store's meta
-- ARGV  its name; for a match that plays on, the outage as JSON
if redis.call('HDEL', KEYS[1], ARGV[1]) == 1 then
  redis.call('HINCRBY', KEYS[2], 'aside', 1)
  if ARGV[2] then
    local outages = cjson.decode(redis.call('HGET', KEYS[2], 'outages_of_each') or '[]')
    outages[#outages + 1] = cjson.decode(ARGV[2])
    redis.call('HSET', KEYS[2], 'outages_of_each', cjson.encode(outages))
  end
end
