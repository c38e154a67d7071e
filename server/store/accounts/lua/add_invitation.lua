#!lua
-- Adds an invitation to register, and clears away those that have expired.
--
-- KEYS  invitations
-- ARGV  its id, its code's hash, its label, its uses, its lifetime in milliseconds, the most invitations
-- Returns the invitation as JSON, or nil if there are too many.
local existing = redis.call('HGET', KEYS[1], ARGV[1])
if existing then return existing end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for _, stored in ipairs(redis.call('HVALS', KEYS[1])) do
  local other = cjson.decode(stored)
  if other.expires_ms <= now then redis.call('HDEL', KEYS[1], other.id) end
end
if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[6]) then return false end
local invitation = cjson.encode({
  id = ARGV[1], hash = ARGV[2], label = ARGV[3], uses_left = tonumber(ARGV[4]), expires_ms = now + ARGV[5],
})
redis.call('HSET', KEYS[1], ARGV[1], invitation)
return invitation
