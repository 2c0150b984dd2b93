-- For wrk: posts the lines of a file as turns, each under a new id, to sessions picked at random.
-- Arguments: the file, a seed that no other run has used, and the number of sessions.
local texts, count = {}, 0
local seed, sessions

function init(args)
  for line in io.lines(args[1]) do texts[#texts + 1] = line end
  seed, sessions = tonumber(args[2]), tonumber(args[3])
  math.randomseed(seed)
  wrk.headers["Content-Type"] = "application/json"
end

function request()
  count = count + 1
  local body = string.format('{"id":"%d-%d","speaker":"agent%d","text":%s}',
                             seed, count, count % 3, texts[math.random(#texts)])
  return wrk.format("POST", "/v1/sessions/s" .. math.random(sessions) - 1 .. "/turns", nil, body)
end

function done(summary, latency)
  local e = summary.errors
  print(string.format("%d %d %d %d %d", summary.requests, summary.duration, latency:percentile(50),
                      latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
