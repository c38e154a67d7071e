#!lua flags=no-writes
-- A primary's memory. It is a script because an ACL may forbid INFO, and a plain command's error
-- would break the replica's hold.
--
-- KEYS  any key of the primary
-- Returns {bytes used, maxmemory}, or nothing if the store does not say.
local info = redis.pcall('INFO', 'memory')
if type(info) ~= 'string' then return false end
local used, limit = info:match('\nused_memory:(%d+)'), info:match('\nmaxmemory:(%d+)')
return used and {used, limit or '0'} or false
