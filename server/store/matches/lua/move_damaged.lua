#!lua flags=allow-oom
-- Moves keys of the wrong type out of the way, so that the right ones can be made again.
--
-- KEYS  for each: the key, and where to keep its content
-- ARGV  how long to keep that in ms; then each key's right type
-- Returns the keys that were moved.
local moved = {}
for i = 1, #KEYS / 2 do
  local key, kept = KEYS[2 * i - 1], KEYS[2 * i]
  local found = redis.call('TYPE', key).ok
  if found ~= 'none' and found ~= ARGV[i + 1] then
    redis.call('RENAME', key, kept)
    redis.call('PEXPIRE', kept, ARGV[1])
    moved[#moved + 1] = key
  end
end
return moved
