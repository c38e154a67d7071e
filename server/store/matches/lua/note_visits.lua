#!lua flags=allow-oom
-- Notes where seats were last heard. A match with no deadline is over, and needs no note.
--
-- KEYS  for each match: its partition's deadlines, its visits
-- ARGV  how long to keep a match's visits in ms, the most to keep; then for each match: its id, how many
--       arguments follow, and a field and a value for each visit
local a, most = 3, tonumber(ARGV[2])
for k = 1, #KEYS, 2 do
  local visits, last = KEYS[k + 1], a + 1 + ARGV[a + 1]
  if type(redis.pcall('ZSCORE', KEYS[k], ARGV[a])) == 'string' then
    if type(redis.pcall('HSET', visits, unpack(ARGV, a + 2, last))) == 'table' then
      redis.call('DEL', visits) -- It has the wrong type, and can only have been a note.
      redis.call('HSET', visits, unpack(ARGV, a + 2, last))
    end
    redis.call('PEXPIRE', visits, ARGV[1])
    for _ = most + 1, redis.call('HLEN', visits) do
      local all, oldest, least = redis.call('HGETALL', visits), nil, math.huge
      for i = 1, #all, 2 do
        local time = tonumber(all[i + 1]:match('%d+$')) or 0
        if time < least then oldest, least = all[i], time end
      end
      redis.call('HDEL', visits, oldest)
    end
  end
  a = last + 1
end
