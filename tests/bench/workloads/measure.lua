local function queens(n, row, columns)
  if row > n then return 1 end
  local found = 0
  for column = 1, n do
    local free = true
    for earlier = 1, row - 1 do
      local offset = columns[earlier] - column
      if offset == 0 or math.abs(offset) == row - earlier then free = false break end
    end
    if free then
      columns[row] = column
      found = found + queens(n, row + 1, columns)
    end
  end
  return found
end
print(queens(8, 1, {}))

local records, state = {}, 7
for i = 1, 20000 do
  state = (state * 1103515245 + 12345) % 2147483648
  records[i] = { key = state, name = ("item-%d-%x"):format(i, state) }
end
table.sort(records, function(a, b) return a.key < b.key end)
local by_suffix, total = {}, 0
for _, record in ipairs(records) do
  local suffix = record.name:match("%-(%x%x)%x*$") or ""
  by_suffix[suffix] = (by_suffix[suffix] or "") .. record.name:sub(6, 6)
  total = total + #by_suffix[suffix] * 0.25
end
print(total, records[1].name)
