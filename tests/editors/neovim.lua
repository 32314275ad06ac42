-- Uses each feature through Neovim's own commands, and looks at what a user would see. Columns are Neovim's bytes,
-- so they are right only if the server counts UTF-16 as Neovim does.
local api = vim.api

local function same(found, expected)
  assert(vim.deep_equal(found, expected), vim.inspect(found) .. " is not " .. vim.inspect(expected))
end

-- Lets Neovim go on, with its keys and the server's answers, until `look` gives what is expected.
local function soon(look, expected)
  local session, deadline = coroutine.running(), os.time() + 30
  repeat
    vim.defer_fn(function() coroutine.resume(session) end, 5)
    coroutine.yield()
  until vim.deep_equal(look(), expected) or os.time() > deadline
  same(look(), expected)
end

local function lines() return api.nvim_buf_get_lines(0, 0, -1, true) end

-- Puts the cursor on the last place where `text` stands.
local function go(text)
  for row = #lines(), 1, -1 do
    local column = lines()[row]:find(text, 1, true)
    if column then return api.nvim_win_set_cursor(0, { row, column - 1 }) end
  end
  error(text .. " is not in the buffer")
end

local function retype(text, line)
  go(text)
  api.nvim_set_current_line(line)
end

local function underlined()
  return vim.tbl_map(function(problem)
    return lines()[problem.lnum + 1]:sub(problem.col + 1, problem.end_col)
  end, vim.diagnostic.get(0))
end

local function here()
  return { vim.fn.expand("%:t"), api.nvim_get_current_line():sub(vim.fn.col(".")) }
end

local function popup(open, text)
  open()
  soon(function() return #api.nvim_list_wins() end, 2)
  local window = api.nvim_list_wins()[2]
  local shown = table.concat(api.nvim_buf_get_lines(api.nvim_win_get_buf(window), 0, -1, true), "\n")
  assert(shown:find(text, 1, true), shown)
  api.nvim_win_close(window, true)
end

local function completes(expected)
  api.nvim_input("A<C-x><C-o>")
  soon(function()
    local words = vim.tbl_map(function(item) return item.word end, vim.fn.complete_info().items)
    table.sort(words)
    return words
  end, expected)
  api.nvim_input("<Esc>")
  soon(vim.fn.mode, "n")
end

local function session()
  vim.o.completeopt = "menuone,noselect"
  vim.cmd("edit main.q")
  soon(underlined, { "smoth" })
  assert(vim.diagnostic.get(0)[1].message:find("`smooth`"))
  retype("smoth", '\tprint "µ😀", smooth(image, 2), mean(image) +* 1')
  soon(underlined, { "*" })

  -- The file stays broken from here on.
  go("smooth")
  popup(vim.lsp.buf.hover, "Glättet 😀 the image.")
  go("mean")
  popup(vim.lsp.buf.hover, "mean(x")
  go("image) +")
  popup(vim.lsp.buf.hover, "image : mat'mirror")
  go("2), mean")
  popup(vim.lsp.buf.signature_help, "smooth(x : mat, radius = 1)")
  go("image) +")
  vim.lsp.buf.definition()
  soon(here, { "main.q", "image : mat'mirror)" })
  vim.lsp.buf.document_symbol()
  soon(function()
    return vim.tbl_map(function(item) return item.text end, vim.fn.getqflist())
  end, { "[Class] spot", "[Field] area", "[Method] grow", "[Function] show" })
  vim.cmd("cclose")
  retype("+* 1", '\tprint "😀"; s = spot(1); s.')
  completes({ "area", "grow" })
  retype("s = spot", "\tprint \"😀\"; y : mat'c")
  completes({ "checked", "circular", "clamped", "const", "cubic" })
  retype("y : mat", '\tprint "😀", imfilter(smoo')
  completes({ "smooth" })

  -- An unsaved mistake in the imported file shows at the import, and goes when it is undone.
  retype("smoo", '\tprint "😀",smooth( image )')
  soon(underlined, {})
  go("smooth")
  vim.lsp.buf.definition()
  soon(here, { "tööls #1.q", "smooth(x : mat, radius = 1)" })
  retype("y = x", "y = (x")
  soon(underlined, { "(" })
  vim.cmd("buffer main.q")
  soon(underlined, { '"tööls #1.q"' })
  vim.cmd("bdelete! #")
  soon(underlined, {})

  local format = vim.lsp.buf.format or vim.lsp.buf.formatting_sync
  format({ timeout_ms = 60000 }, 60000)
  same(lines()[#lines() - 1], '    print "😀", smooth(image)')

  vim.cmd("edit unsaved.q")
  api.nvim_set_current_line("print nameless")
  soon(underlined, { "nameless" })
end

coroutine.wrap(function()
  local passed, why = xpcall(session, debug.traceback)
  io.stdout:write(passed and "passed" or why)
  vim.cmd("qall!")
end)()
