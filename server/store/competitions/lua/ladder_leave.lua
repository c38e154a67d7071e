#!lua flags=allow-oom
-- Takes a request's ticket out of the queue, unless it has been paired.
--
-- KEYS  the tickets, their lapses, the request's fate
-- ARGV  the player, the request id, for how many ms the request may not join again (0: it may)
-- Returns the id of the request's match, or ''.
local player, request, bar = unpack(ARGV)
local fate = redis.call('GET', KEYS[3])
if fate then return fate end
local ticket = redis.call('HGET', KEYS[1], player)
local sound, owner = pcall(function() return cjson.decode(string.match(ticket, ' (.*)'))[2] end)
if not sound or owner == request then
  redis.call('HDEL', KEYS[1], player)
  redis.call('ZREM', KEYS[2], player)
end
if bar ~= '0' then redis.call('SET', KEYS[3], '', 'PX', bar) end
return ''
