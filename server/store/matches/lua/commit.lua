#!lua flags=allow-oom
-- Group commit: checks, and appends to, the logs of many matches.
-- It runs in a full store too, so that running matches can finish.
--
-- KEYS  for each partition: its deadlines, followers and outbox, then one log for each append
-- ARGV  this replica, when to retry a filing, and the latest time at which to commit; then for each
--       partition: its wake channel and number of appends; then for each append: its numbers and match id
--       packed together, the last event that the replica knows, and the new events. The numbers are: how
--       many events it knows, the deadline (0 once over, -1 to leave it), flags, and how many new events.
--       Flags: 1 wakes this replica for the match from now on; 2 puts the match in the outbox;
--       4 says that the replica already knows the match to its end.
-- Returns {match id, events to keep, events that follow them} for each append that was not made
-- because the log is not as the replica knows it. A stored event holds its own number, so an equal
-- last event means an equal length. If it is too late, nothing is done, and it returns the time.
-- For a match that is only in the archive, it returns {match id, -1, {its record}}.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if now > tonumber(ARGV[3]) then return now end

local replica, retry_at = ARGV[1], ARGV[2]
-- A partition's own keys are only tried: one of the wrong type must not stop the batch. A replica finds it
-- within a heartbeat, and makes it again from the logs.
local call, try = redis.call, redis.pcall
local conflicts = {}
local k, a = 1, 4

while KEYS[k] do
  local deadlines, followers, outbox = KEYS[k], KEYS[k + 1], KEYS[k + 2]
  local channel, appends = ARGV[a], tonumber(ARGV[a + 1])
  local moved, grown, over = {}, {}, {}
  k, a = k + 3, a + 2

  for _ = 1, appends do
    local known, deadline, flags, fresh, id_at = struct.unpack('>HdBB', ARGV[a])
    local log, id = KEYS[k], ARGV[a]:sub(id_at)
    local last = try('LINDEX', log, '-1') or ''
    -- The record's key is in the log's slot. Passing it in KEYS would make every shot pay for it.
    local record = last == '' and try('GET', (log:gsub('}:log:', '}:archive:', 1)))
    if record then
      if flags < 4 then conflicts[#conflicts + 1] = {id, -1, {type(record) == 'string' and record or ''}} end
    elseif type(last) == 'table' then
      conflicts[#conflicts + 1] = {id, 0, {last.err}} -- No event reads like this: only its match fails.
    elseif last ~= ARGV[a + 1] then
      if known > 0 and call('LINDEX', log, known - 1) ~= ARGV[a + 1] then
        known = 0 -- The store has lost events that the replica knows.
      end
      conflicts[#conflicts + 1] = {id, known, call('LRANGE', log, known, -1)}
    else
      if fresh > 0 then
        local length = call('RPUSH', log, unpack(ARGV, a + 2, a + 1 + fresh))
        grown[#grown + 1] = id
        if flags >= 2 then
          try('ZADD', outbox, retry_at, id .. ':' .. length)
        end
      end
      if deadline == 0 then
        over[#over + 1] = id
      elseif deadline > 0 then
        moved[#moved + 1] = deadline
        moved[#moved + 1] = id
      end
      if flags % 2 == 1 then
        local others = try('HGET', followers, id)
        if not others then
          call('HSET', followers, id, replica)
        elseif type(others) == 'string' and not others:find(replica, 1, true) then
          -- Replicas that are gone are dropped here, so that the list stays short.
          local alive = {replica}
          for other in others:gmatch('%x+') do
            if call('SPUBLISH', channel .. other, 'probe') > 0 then alive[#alive + 1] = other end
          end
          call('HSET', followers, id, table.concat(alive, ' '))
        end
      end
    end
    k, a = k + 1, a + 2 + fresh
  end

  if #moved > 0 then try('ZADD', deadlines, unpack(moved)) end
  if #grown > 0 then
    local wakes = {}
    for i, replicas in ipairs(try('HMGET', followers, unpack(grown))) do
      if replicas and replicas ~= replica then
        for other in replicas:gmatch('%x+') do
          if other ~= replica then
            wakes[other] = wakes[other] or {'grown'}
            table.insert(wakes[other], grown[i])
          end
        end
      end
    end
    for other, words in pairs(wakes) do call('SPUBLISH', channel .. other, table.concat(words, ' ')) end
  end
  if #over > 0 then
    try('ZREM', deadlines, unpack(over))
    try('HDEL', followers, unpack(over))
  end
end
return conflicts
