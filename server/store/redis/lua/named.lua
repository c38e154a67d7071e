-- Goes before a script that has too many keys or arguments to tell apart by position.
--
-- ARGV  the names of the keys and then of the arguments, with spaces between; then the arguments
local key, arg = {}, {}
do
  local i = 0
  for name in ARGV[1]:gmatch('%S+') do
    i = i + 1
    if i <= #KEYS then key[name] = KEYS[i] else arg[name] = ARGV[i - #KEYS + 1] end
  end
end
