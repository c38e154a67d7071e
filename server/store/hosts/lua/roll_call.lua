#!lua flags=allow-oom
-- Reads the live hosts and all leases, by the store's clock. A host that calls is renewed first.
--
-- KEYS  the hosts, the leases
-- ARGV  how long a host may be silent; then, if a host calls: its id, its record, the most hosts
-- Returns {now, the live hosts' records, the leases as a flat list}.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local silence, id = tonumber(ARGV[1]), ARGV[2]
local live, since = {}, nil

local stored = redis.call('HGETALL', KEYS[1])
for i = 1, #stored, 2 do
  local host = cjson.decode(stored[i + 1])
  if host.heard_ms + silence < now then
    redis.call('HDEL', KEYS[1], stored[i])
  elseif stored[i] == id then
    since = host.since_ms
  else
    live[#live + 1] = stored[i + 1]
  end
end

if id and (since or #live < tonumber(ARGV[4])) then
  local host = cjson.decode(ARGV[3])
  host.heard_ms, host.since_ms = now, since or now
  live[#live + 1] = cjson.encode(host)
  redis.call('HSET', KEYS[1], id, live[#live])
end
return {now, live, redis.call('HGETALL', KEYS[2])}
