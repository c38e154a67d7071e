#!lua flags=allow-oom
-- Group commit: checks, and appends to, the logs of many matches.
-- It runs in a full store too, so that running matches can finish.
--
-- KEYS  for each partition: its deadlines, followers and outbox, then one log for each append
-- ARGV  this replica, when to retry a filing, the latest time at which to commit, and the wake channel of
--       any of the partitions; then for each partition: its number of appends; then for each append: its
--       head, the last event that the replica knows, and the new events. A head packs: how many events the
--       replica knows, the deadline (0 once over, -1 to leave it), flags, how many new events, the match id.
--       Flags: 1 wakes this replica for the match from now on; 2 puts the match in the outbox;
--       4 says that the replica already knows the match to its end.
-- Returns {match id, events to keep, events that follow them} for each append that was not made
-- because the log is not as the replica knows it. A stored event holds its own number, so an equal
-- last event means an equal length. If it is too late, nothing is done, and it returns the time.
-- For a match that is only in the archive, it returns {match id, -1, {its record}}.
-- Each other replica that follows some of the matches gets one wake. That holds their appends: each one's
-- head, and then its last and new events, each after its length.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if now > tonumber(ARGV[3]) then return now end

local replica, retry_at, channel = ARGV[1], ARGV[2], ARGV[4]
-- A partition's own keys are only tried: one of the wrong type must not stop the batch. A replica finds it
-- within a heartbeat, and makes it again from the logs.
local call, try, decode, encode = redis.call, redis.pcall, struct.unpack, struct.pack
local KEYS, ARGV, HEAD = KEYS, ARGV, '>HdBBc14'
local conflicts, told = {}, {} -- `told` holds where appends start in ARGV, by their match's followers.
local grown, grown_at = {}, {} -- Each partition uses these afresh.
local k, a = 1, 5

local function follow(followers, id)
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

while KEYS[k] do
  local deadlines, followers, outbox, appends = KEYS[k], KEYS[k + 1], KEYS[k + 2], ARGV[a] + 0
  local count, over = 0, nil
  k, a = k + 3, a + 1

  for _ = 1, appends do
    local log, known, deadline, flags, fresh, id = KEYS[k], decode(HEAD, ARGV[a])
    local last = try('LINDEX', log, '-1') or ''
    -- The record's key is in the log's slot. Passing it in KEYS would make every shot pay for it.
    local record = last == '' and try('GET', (log:gsub('}:log:', '}:archive:', 1)))
    if record then
      if flags < 4 then conflicts[#conflicts + 1] = {id, -1, {type(record) == 'string' and record or ''}} end
    elseif last == ARGV[a + 1] then
      if fresh > 0 then
        local length = call('RPUSH', log, unpack(ARGV, a + 2, a + 1 + fresh))
        count = count + 1
        grown[count], grown_at[count] = id, a
        if flags >= 2 then try('ZADD', outbox, retry_at, id .. ':' .. length) end
      end
      if deadline == 0 then
        over = over or {}
        over[#over + 1] = id
      elseif deadline > 0 then
        try('ZADD', deadlines, deadline, id)
      end
      if flags % 2 == 1 then follow(followers, id) end
    elseif type(last) == 'table' then
      conflicts[#conflicts + 1] = {id, 0, {last.err}} -- No event reads like this: only its match fails.
    else
      if known > 0 and call('LINDEX', log, known - 1) ~= ARGV[a + 1] then
        known = 0 -- The store has lost events that the replica knows.
      end
      conflicts[#conflicts + 1] = {id, known, call('LRANGE', log, known, -1)}
    end
    k, a = k + 1, a + 2 + fresh
  end

  if count > 0 then
    local lists = try('HMGET', followers, unpack(grown, 1, count))
    for i = 1, #lists do
      local replicas = lists[i]
      if replicas and replicas ~= replica then
        local starts = told[replicas] or {}
        told[replicas], starts[#starts + 1] = starts, grown_at[i]
      end
    end
  end
  if over then
    try('ZREM', deadlines, unpack(over))
    try('HDEL', followers, unpack(over))
  end
end

local wakes = {} -- By replica.
for replicas, starts in pairs(told) do
  for other in replicas:gmatch('%x+') do
    if other ~= replica then
      local all = wakes[other] or {}
      for i = 1, #starts do all[#all + 1] = starts[i] end
      wakes[other] = all
    end
  end
end
for other, starts in pairs(wakes) do
  local parts, count = {}, 0
  for _, start in ipairs(starts) do
    count = count + 1
    parts[count] = ARGV[start]
    for i = start + 1, start + 1 + ARGV[start]:byte(12) do -- That byte of the head counts the new events.
      count = count + 1
      parts[count] = encode('>Hc0', #ARGV[i], ARGV[i])
    end
  end
  if call('SPUBLISH', channel .. other .. ':appends', table.concat(parts)) == 0 then
    -- A replica of the first release has no such channel. It is told the ids, and reads the logs.
    local words = {'grown'}
    for i, start in ipairs(starts) do words[i + 1] = select(5, decode(HEAD, ARGV[start])) end
    call('SPUBLISH', channel .. other, table.concat(words, ' '))
  end
end
return conflicts
