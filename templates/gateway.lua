-- Chooses among the routes that share a path, by a request's method, headers and query.
-- It follows `Condition` in crates/model. Tenants' text reaches it only as the values of a map.

-- selene: allow(undefined_variable)
local options = Map.new("maps/gateway-choices.map", Map._str)

-- A list never changes under its digest. One that is dropped from here is only read again.
local MAX_CACHED_OPTIONS = 20000
local cache, cached_options = {}, 0

local function byte_of(digits)
    return string.char(tonumber(digits, 16))
end

local function decode(text)
    return (text:gsub("%+", " "):gsub("%%(%x%x)", byte_of))
end

-- Each entry is `KIND=NAME=VALUE&...;ROUTE`, and the last one of a list has no conditions.
local function read_list(digest)
    local list = {}
    repeat
        local entry = options:lookup(digest .. "." .. #list)
        if not entry then
            return {}
        end
        local conditions, route = entry:match("^([^;]*);(.*)$")
        local option = { route = route }
        for kind, name, value in conditions:gmatch("(%l+)=([^=]*)=([^&]*)") do
            option[#option + 1] = { kind = kind, name = decode(name), value = decode(value) }
        end
        list[#list + 1] = option
    until #option == 0

    if cached_options > MAX_CACHED_OPTIONS then
        cache, cached_options = {}, 0
    end
    cache[digest], cached_options = list, cached_options + #list
    return list
end

-- Each reader gives all that a request has of one kind, by name.
local read = {}

function read.method(txn)
    return { [""] = txn.f:method() }
end

function read.tls(txn)
    return { [""] = tostring(txn.f:ssl_fc() == true) }
end

function read.query(txn)
    local first_values = {}
    for name, value in (txn.sf:query()):gmatch("([^&=]*)=?([^&]*)") do
        name = decode(name)
        first_values[name] = first_values[name] or decode(value)
    end
    return first_values
end

-- Headers are fetched only when they are asked for, since most are not.
function read.header(txn)
    return setmetatable({}, {
        __index = function(known, name)
            local lines = {}
            for position = 1, txn.f:req_fhdr_cnt(name) do
                lines[position] = txn.sf:req_fhdr(name, position)
            end
            known[name] = #lines > 0 and table.concat(lines, ",")
            return known[name]
        end,
    })
end

local function all_hold(option, request, txn)
    for _, condition in ipairs(option) do
        local kind = condition.kind
        request[kind] = request[kind] or read[kind](txn)
        if request[kind][condition.name] ~= condition.value then
            return false
        end
    end
    return true
end

-- selene: allow(undefined_variable)
core.register_fetches("choose_route", function(txn)
    local digest, request = txn:get_var("txn.entry"), {}
    for _, option in ipairs(cache[digest] or read_list(digest)) do
        if all_hold(option, request, txn) then
            return option.route
        end
    end
    -- The rules answer 503 for a choice that was not made.
    return txn:get_var("txn.route")
end)
