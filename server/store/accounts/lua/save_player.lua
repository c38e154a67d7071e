#!lua flags=allow-oom
-- Replaces a player, unless it has become hosted since it was read: only its bot's record may change it then.
--
-- KEYS  all players
-- ARGV  the player's lower-case name, the player as JSON
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if not (stored and cjson.decode(stored).hosted) then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end
