#!lua flags=allow-oom
-- A replica's heartbeat. Another's silence becomes an outage, from its last beat until its clients
-- have had time to move. A replica that stays silent is forgotten, which ends its outage.
--
-- KEYS  the beats, the store's meta
-- ARGV  this replica, 1 on its first beat; then in ms: the silence that is an outage, the silence
--       after which a replica is forgotten, the time for clients to move, how long its commands wait
-- Returns {now, the oldest last beat, outages as JSON, the replicas, the count of revocations},
-- or nothing if this replica has been forgotten.
local replica, silent, forget, grace = ARGV[1], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local MOST_OUTAGES = 64
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local beats = redis.call('HGETALL', KEYS[1])
local known = redis.call('HEXISTS', KEYS[1], replica) == 1
local served = now - tonumber(ARGV[6])
local oldest, trouble, replicas = served, nil, {}

for i = 1, #beats, 2 do
  local last = tonumber(beats[i + 1])
  if now - last > silent then trouble = math.min(trouble or last, last) end
  if beats[i] ~= replica then
    if now - last > forget then
      redis.call('HDEL', KEYS[1], beats[i])
    else
      if last > now then redis.call('HSET', KEYS[1], beats[i], now) end -- The clock went back at a failover.
      oldest = math.min(oldest, last)
      replicas[#replicas + 1] = beats[i]
    end
  end
end

local meta = redis.call('HMGET', KEYS[2], 'outages', 'revocations')
local text = meta[1] or '[]'
if trouble then
  local outages, ends = cjson.decode(text), now + grace
  while #outages > 0 and outages[#outages][2] >= trouble do
    local overlapping = table.remove(outages)
    trouble, ends = math.min(trouble, overlapping[1]), math.max(ends, overlapping[2])
  end
  outages[#outages + 1] = {trouble, ends}
  if #outages > MOST_OUTAGES then
    -- Joining the oldest two can only be generous to a clock that has run since then.
    outages[2][1] = outages[1][1]
    table.remove(outages, 1)
  end
  text = cjson.encode(outages)
  redis.call('HSET', KEYS[2], 'outages', text)
end

if not known and ARGV[2] ~= '1' then return false end
redis.call('HSET', KEYS[1], replica, served)
return {now, oldest, text, replicas, meta[2] or '0'}
