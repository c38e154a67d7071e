#!lua flags=allow-oom
-- Group commit: checks, and appends to, the logs of many matches.
-- It runs in a full store too, so that running matches can finish.
--
-- KEYS  for each partition: its deadlines, followers and outbox, then one log for each append
-- ARGV  this replica, and when to retry a filing; then for each partition: its wake channel and
--       number of appends; then for each append: match id, how many events the replica knows, the
--       last of them, the deadline (0 once over, '' to leave it), flags, how many new events, and those.
--       Flags: 'w' wakes this replica for the match from now on; 'f' puts the match in the outbox.
-- Returns {match id, events to keep, events that follow them} for each append that was not made
-- because the log is not as the replica knows it. A stored event holds its own number, so an equal
-- last event means an equal length.
local replica, retry_at = ARGV[1], ARGV[2]
local call = redis.call
local conflicts = {}
local k, a = 1, 3

while KEYS[k] do
  local deadlines, followers, outbox = KEYS[k], KEYS[k + 1], KEYS[k + 2]
  local channel, appends = ARGV[a], tonumber(ARGV[a + 1])
  local moved, grown, over = {}, {}, {}
  k, a = k + 3, a + 2

  for _ = 1, appends do
    local log, id, deadline, flags, fresh = KEYS[k], ARGV[a], ARGV[a + 3], ARGV[a + 4], tonumber(ARGV[a + 5])
    if (call('LINDEX', log, '-1') or '') ~= ARGV[a + 2] then
      local known = tonumber(ARGV[a + 1])
      if known > 0 and call('LINDEX', log, known - 1) ~= ARGV[a + 2] then
        known = 0 -- The store has lost events that the replica knows.
      end
      conflicts[#conflicts + 1] = {id, known, call('LRANGE', log, known, -1)}
    else
      if fresh > 0 then
        local length = call('RPUSH', log, unpack(ARGV, a + 6, a + 5 + fresh))
        grown[#grown + 1] = id
        if flags ~= '' and flags:find('f') then
          call('ZADD', outbox, retry_at, id .. ':' .. length)
        end
      end
      if deadline == '0' then
        over[#over + 1] = id
      elseif deadline ~= '' then
        moved[#moved + 1] = deadline
        moved[#moved + 1] = id
      end
      if flags ~= '' and flags:find('w') then
        local others = call('HGET', followers, id)
        if not others then
          call('HSET', followers, id, replica)
        elseif not others:find(replica, 1, true) then
          -- Replicas that are gone are dropped here, so that the list stays short.
          local alive = {replica}
          for other in others:gmatch('%x+') do
            if call('SPUBLISH', channel .. other, 'probe') > 0 then alive[#alive + 1] = other end
          end
          call('HSET', followers, id, table.concat(alive, ' '))
        end
      end
    end
    k, a = k + 1, a + 6 + fresh
  end

  if #moved > 0 then call('ZADD', deadlines, unpack(moved)) end
  if #grown > 0 then
    local wakes = {}
    for i, replicas in ipairs(call('HMGET', followers, unpack(grown))) do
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
    call('ZREM', deadlines, unpack(over))
    call('HDEL', followers, unpack(over))
  end
end
return conflicts
