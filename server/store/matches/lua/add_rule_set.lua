-- Adds a rule set under its name, and logs that. A name that is taken keeps its rules.
--
-- KEYS  the rule sets, the acts
-- ARGV  the name, the stored rules, the most rule sets, the act
-- Returns 0 if there is no room for another name.
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then return 1 end
if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[3]) then return 0 end
redis.call('RPUSH', KEYS[2], ARGV[4])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return 1
