#!lua flags=allow-oom
-- Takes the steps of a filing in order, and stops at one that fails.
--
-- KEYS  for each step: its keys
-- ARGV  for each step: its name, then its arguments
-- Returns each step's answer, which is nil unless the step says otherwise.
local call = redis.call

-- Puts a match in a list of live matches.
local function list_live(live, entry)
  call('ZADD', live, '0', entry)
end

-- Takes it out again.
local function unlist(live, entry)
  call('ZREM', live, entry)
end

-- Moves it to a list of ended matches. Older ones may be kept for longer than `keep_ms`, so the list's life
-- only grows, and age alone removes no entry. Answers with up to `most` of the entries before `expired`,
-- whose matches may have gone; `fraction` says which.
local function list_ended(live, ended, live_entry, entry, expired, keep_ms, most, fraction)
  unlist(live, live_entry)
  call('ZADD', ended, '0', entry)
  if call('PEXPIRE', ended, keep_ms, 'GT') == 0 then call('PEXPIRE', ended, keep_ms, 'NX') end
  local old = call('ZLEXCOUNT', ended, '-', '(' .. expired)
  if old == 0 then return end
  local count = math.min(old, tonumber(most))
  local first = math.floor(fraction * (old - count + 1))
  return call('ZRANGE', ended, first, first + count - 1)
end

-- Gives a live match to one of the clients that attend as a player, or takes back a match that is over.
-- `standing` is 'asking', 'offered', 'playing' or 'over'. `asker` is the client that asked for the match, or ''.
local function assign(holders, attendants, seats, challenges, id, standing, player, channel, asker)
  if standing ~= 'asking' then call('SREM', challenges, id) end
  if standing == 'over' then
    call('HDEL', holders, id)
    call('SREM', seats, id)
    return
  end
  -- A seat that is taken already means that this is a repeat, or comes after 'playing'.
  if standing ~= 'offered' and call('SADD', seats, id) == 1 and standing == 'asking' then
    call('SADD', challenges, id)
  end
  if call('HSETNX', holders, id, '') == 0 then return end

  local client = asker ~= '' and call('HEXISTS', attendants, asker) == 1 and asker or call('HRANDFIELD', attendants)
  while client do
    local replica = call('HGET', attendants, client)
    if call('SPUBLISH', channel .. replica, table.concat({'assigned', player, client, id}, ' ')) > 0 then
      call('HSET', holders, id, client)
      return
    end
    call('HDEL', attendants, client)
    client = call('HRANDFIELD', attendants)
  end
end

-- Takes a filing out of the outbox.
local function strike(outbox, member)
  call('ZREM', outbox, member)
end

-- The same, if the match is still live. Answers 1 if it has no deadline, and so may have ended.
local function strike_if_live(outbox, deadlines, member, id)
  if type(redis.pcall('ZSCORE', deadlines, id)) ~= 'string' then return 1 end
  strike(outbox, member)
end

-- The same for a match that is over. Its log starts to expire only here, once nothing more needs it.
local function retire(outbox, log, visits, member, keep_ms)
  strike(outbox, member)
  call('PEXPIRE', log, keep_ms, 'NX')
  call('DEL', visits)
end

local K, A, k, a, answers = KEYS, ARGV, 1, 1, {}
while A[a] do
  local name, answer = A[a], nil
  if name == 'assign' then
    answer, k, a = assign(K[k], K[k + 1], K[k + 2], K[k + 3], unpack(A, a + 1, a + 5)), k + 4, a + 6
  elseif name == 'list_live' then
    answer, k, a = list_live(K[k], A[a + 1]), k + 1, a + 2
  elseif name == 'list_ended' then
    answer, k, a = list_ended(K[k], K[k + 1], unpack(A, a + 1, a + 6)), k + 2, a + 7
  elseif name == 'unlist' then
    answer, k, a = unlist(K[k], A[a + 1]), k + 1, a + 2
  elseif name == 'strike' then
    answer, k, a = strike(K[k], A[a + 1]), k + 1, a + 2
  elseif name == 'strike_if_live' then
    answer, k, a = strike_if_live(K[k], K[k + 1], A[a + 1], A[a + 2]), k + 2, a + 3
  else
    answer, k, a = retire(K[k], K[k + 1], K[k + 2], A[a + 1], A[a + 2]), k + 3, a + 3
  end
  answers[#answers + 1] = answer or false
end
return answers
