#!lua
-- Adds a player to an account.
--
-- KEYS  all players, the account's players
-- ARGV  the player's lower-case name, the player as JSON, the most players for one account
-- Returns the JSON of the player that has the name already, or 1 if added, or 0 if the account is full.
local existing = redis.call('HGET', KEYS[1], ARGV[1])
if existing then return existing end
if redis.call('SCARD', KEYS[2]) >= tonumber(ARGV[3]) then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('SADD', KEYS[2], ARGV[1])
return 1
