#!lua flags=allow-oom
-- A replica's heartbeat. A silence becomes an outage, from the last beat until clients have had time
-- to move. A replica that stays silent is forgotten, which ends its outage.
--
-- The meta holds three lists of outages, as JSON. `outages` has every silence of every replica, and is all
-- that a replica of the first release reads or writes. `outages_of_all` has the part of it in which no later
-- replica was beating. `outages_of_each` has {subject, kind, start, end} for the replicas that served.
--
-- KEYS  beats, duties, meta
-- ARGV  replica; level; duty: idle, serving or stopping; first: 1 on its first beat; then in ms: silent, the silence
--       that is an outage; forget, the one after which a replica is forgotten; grace, the time for clients to
--       move; total_grace, the same after all were down; lag, how long its commands wait
-- Returns {now, the oldest beat that is waited for, the outages of all, those of each, the other replicas,
-- the count of revocations, the lowest level of a live replica}, or nothing if this replica has been forgotten.
local MOST_OF_ALL, MOST_OF_EACH = 64, 256
local replica, silent, forget = arg.replica, tonumber(arg.silent), tonumber(arg.forget)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local served = now - tonumber(arg.lag)
local known = redis.call('HEXISTS', key.beats, replica) == 1
local meta = redis.call('HMGET', key.meta, 'outages', 'outages_of_all', 'outages_of_each', 'beaten', 'revocations')
local every, of_all, of_each = meta[1] or '[]', meta[2] or '[]', meta[3] or '[]'

local function by_replica(name)
  local flat, fields = redis.call('HGETALL', name), {}
  for i = 1, #flat, 2 do
    if flat[i]:match('^%x+$') then fields[flat[i]] = flat[i + 1] else redis.call('HDEL', name, flat[i]) end
  end
  return fields
end

local function with_span(text, start, ends)
  local spans = cjson.decode(text)
  while #spans > 0 and spans[#spans][2] >= start do
    local overlapping = table.remove(spans)
    start, ends = math.min(start, overlapping[1]), math.max(ends, overlapping[2])
  end
  spans[#spans + 1] = {start, ends}
  if #spans > MOST_OF_ALL then
    -- Joining the oldest two can only be generous to a clock that has run since then.
    spans[2][1] = spans[1][1]
    table.remove(spans, 1)
  end
  return cjson.encode(spans)
end

local each
local function note_outage(name, kind, start, ends)
  each = each or cjson.decode(of_each)
  for _, outage in ipairs(each) do
    if outage[1] == name and outage[4] >= start then
      outage[4] = math.max(outage[4], ends)
      return
    end
  end
  each[#each + 1] = {name, kind, start, ends}
  while #each > MOST_OF_EACH do table.remove(each, 1) end
end

local beats, duties = by_replica(key.beats), by_replica(key.duties)
local levels = {}
for name, text in pairs(duties) do
  -- A duty repeats the beat, which a replica of the first release may have dropped.
  local duty, last, level = text:match('^(%a+) (%d+) (%d+)')
  duties[name], levels[name], beats[name] = duty, tonumber(level), beats[name] or last or '0'
end

local oldest, trouble, others, least_level = served, nil, {}, tonumber(arg.level)
for name, text in pairs(beats) do
  local last, duty = tonumber(text) or now - forget - 1, duties[name]
  if now - last > silent then
    trouble = math.min(trouble or last, last)
    if duty == 'serving' or not duty then
      note_outage(name, duty and 'replica' or 'first_release', last, math.min(now, last + forget) + arg.grace)
    end
  elseif name ~= replica and duty ~= 'stopping' then
    oldest = math.min(oldest, last)
  end
  if name ~= replica then
    if now - last > forget then
      redis.call('HDEL', key.beats, name)
      redis.call('HDEL', key.duties, name)
    else
      if last > now then redis.call('HSET', key.beats, name, now) end -- The clock went back at a failover.
      if duty ~= 'stopping' then others[#others + 1] = name end
      least_level = math.min(least_level, levels[name] or 1)
    end
  end
end
if arg.duty == 'stopping' and duties[replica] == 'serving' then
  note_outage(replica, 'replica', served, now + forget + arg.grace)
end

if trouble then
  every = with_span(every, trouble, now + arg.total_grace)
  redis.call('HSET', key.meta, 'outages', every)
end
local beaten = math.min(tonumber(meta[4]) or 0, now)
if now - beaten > silent then
  for _, span in ipairs(cjson.decode(every)) do
    if span[2] > beaten then of_all = with_span(of_all, math.max(span[1], beaten), span[2]) end
  end
  redis.call('HSET', key.meta, 'outages_of_all', of_all)
end
if each then
  of_each = cjson.encode(each)
  redis.call('HSET', key.meta, 'outages_of_each', of_each)
end

if not known and arg.first ~= '1' then return false end
redis.call('HSET', key.beats, replica, served)
redis.call('HSET', key.duties, replica, string.format('%s %d %s', arg.duty, served, arg.level))
redis.call('HSET', key.meta, 'beaten', math.max(beaten, served))
return {now, oldest, of_all, of_each, others, meta[5] or '0', least_level}
