#!lua flags=allow-oom
-- Notes where seats were last heard. A match with no deadline is over, and needs no note.
--
-- KEYS  for each visit: its partition's deadlines, the match's visits
-- ARGV  how long to keep a match's visits in ms, the most to keep; then for each: match id, field, value
for k = 1, #KEYS, 2 do
  local visits, a = KEYS[k + 1], 3 + (k - 1) / 2 * 3
  if type(redis.pcall('ZSCORE', KEYS[k], ARGV[a])) == 'string' then
    if type(redis.pcall('HSET', visits, ARGV[a + 1], ARGV[a + 2])) == 'table' then
      redis.call('DEL', visits) -- It has the wrong type, and can only have been a note.
      redis.call('HSET', visits, ARGV[a + 1], ARGV[a + 2])
    end
    redis.call('PEXPIRE', visits, ARGV[1])
    if redis.call('HLEN', visits) > tonumber(ARGV[2]) then
      local all, oldest, least = redis.call('HGETALL', visits), nil, math.huge
      for i = 1, #all, 2 do
        local time = tonumber(all[i + 1]:match('%d+$')) or 0
        if time < least then oldest, least = all[i], time end
      end
      redis.call('HDEL', visits, oldest)
    end
  end
end
