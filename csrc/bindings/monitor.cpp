// The stuck detector: one session live, or many at once.
#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "bindings/text.hpp"
#include "monitor/batch.hpp"
#include "parallel.hpp"

namespace dissensus {
namespace {

using namespace monitor;

// The lists come in the order of the roles' bits.
Lexicon make_lexicon(const std::vector<std::vector<py::str>>& lists) {
  Lexicon lexicon;
  WordHasher hasher;
  for (size_t bit = 0; bit < lists.size(); ++bit) {
    // Where a script has no spaces, the last hash is the one of the whole word.
    for (const py::str& word : lists[bit]) {
      const auto hashes = hasher(text_of(word));
      lexicon.add(
          word.contains("+") ? to_phrase(hashes.front(), hashes.back()) : to_word(hashes.back()),
          1 << bit);
    }
  }
  return lexicon;
}

py::object type_name(py::handle value) { return py::type::of(value).attr("__name__"); }

Kind read_kind(py::handle kind, size_t number) {
  static constexpr const char* kNames[] = {"message", "tool_call", "tool_result", "prompt"};
  for (size_t i = 0; PyUnicode_Check(kind.ptr()) && i < std::size(kNames); ++i) {
    if (PyUnicode_CompareWithASCIIString(kind.ptr(), kNames[i]) == 0) return Kind(i);
  }
  refuse("turn {}: kind must be message, tool_call, tool_result or prompt, not {!r}", number, kind);
}

std::vector<double> read_embedding(py::handle embedding, size_t number) {
  std::vector<double> values;
  if (PyList_Check(embedding.ptr())) {  // As the readers give it. This spares a NumPy array.
    const auto list = py::reinterpret_borrow<py::list>(embedding);
    values.reserve(list.size());
    for (const py::handle value : list) {
      if (!PyFloat_Check(value.ptr())) break;
      values.push_back(PyFloat_AS_DOUBLE(value.ptr()));
    }
    if (values.size() == list.size() && !values.empty()) return values;
  }
  using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
  const Doubles array = Doubles::ensure(embedding);
  if (!array) refuse("turn {}: the embedding must be a list or an array of numbers", number);
  if (array.ndim() != 1 || array.size() == 0) {
    refuse("turn {}: the embedding has shape {}, but needs shape (d,)", number, shape_of(array));
  }
  return {array.data(), array.data() + array.size()};
}

Turn read_turn(py::handle speaker, py::handle text, py::handle kind, py::handle embedding,
               size_t number) {
  if (!PyUnicode_Check(speaker.ptr())) {
    refuse("turn {}: speaker must be a str, not {}", number, type_name(speaker));
  }
  if (!text.is_none() && !PyUnicode_Check(text.ptr())) {
    refuse("turn {}: text must be a str, not {}", number, type_name(text));
  }
  Turn turn{text_of(speaker), text.is_none() ? Text{nullptr, 0, 1} : text_of(text),
            read_kind(kind, number)};
  if (!embedding.is_none()) turn.embedding = read_embedding(embedding, number);
  return turn;
}

py::tuple describe(const Alarm& alarm) {
  return py::make_tuple(static_cast<int>(alarm.loop), alarm.turn, alarm.turns, alarm.sources,
                        alarm.wasted_turns, alarm.wasted_characters);
}

py::tuple describe(const Tracker& tracker) {
  const Reading& now = tracker.reading();
  return py::make_tuple(now.turn, now.score, now.novelty, now.symbol, now.lz, tracker.repeats(),
                        now.stuck ? py::object(describe(tracker.alarm())) : py::none());
}

// The turns of many sessions, viewed so that they can be read without the GIL.
struct Batch {
  std::vector<Turn> turns;
  std::vector<py::object> owners;  // Of the strings, which another thread might otherwise free.
  std::vector<std::int64_t> offsets{0};
  std::vector<Outcome> outcomes;
  double cost = 0;

  explicit Batch(const py::tuple& sessions) : outcomes(sessions.size()) {
    const auto name = [](const char* letters) {
      return py::reinterpret_steal<py::object>(PyUnicode_InternFromString(letters));
    };
    const py::object turns_of = name("turns"), speaker = name("speaker"), text = name("text"),
                     kind = name("kind"), embedding = name("embedding");
    for (size_t s = 0; s < sessions.size(); ++s) {
      const py::tuple held(py::getattr(sessions[s], turns_of));
      owners.push_back(held);
      try {
        for (const py::handle turn : held) {
          turns.push_back(read_turn(py::getattr(turn, speaker), py::getattr(turn, text),
                                    py::getattr(turn, kind), py::getattr(turn, embedding),
                                    turns.size() - offsets[s]));
          cost += 400 + 4.0 * (turns.back().text.length + turns.back().embedding.size());
        }
      } catch (const std::invalid_argument& fault) {
        outcomes[s].error = fault.what();
        turns.resize(offsets[s]);
      }
      offsets.push_back(turns.size());
    }
  }
};

py::tuple follow_sessions(const py::iterable& sessions, const Lexicon& lexicon, Settings settings,
                          py::handle threads) {
  const size_t limit = thread_limit(threads);
  Batch batch{py::tuple(sessions)};
  const size_t count = batch.outcomes.size(), turns = batch.turns.size();
  py::dict arrays;
  const auto column = [&]<class T>(const char* name, size_t size, T*& data) {
    py::array_t<T> array(size);
    data = array.mutable_data();
    arrays[name] = array;
  };
  TurnColumns out;
  column("scores", turns, out.scores), column("novelty", turns, out.novelty);
  column("symbols", turns, out.symbols), column("lz", turns, out.lz);
  column("repeats", turns, out.repeats);
  {
    const WithoutGil unlocked(batch.cost);
    parallel_for(count, batch.cost, limit, [&](size_t begin, size_t end) {
      Tracker tracker(lexicon, settings);
      for (size_t s = begin; s < end; ++s) {
        const size_t first = batch.offsets[s], size = batch.offsets[s + 1] - first;
        if (size) batch.outcomes[s] = follow(tracker, {&batch.turns[first], size}, out, first);
      }
    });
  }

  float* peaks;
  column("peaks", count, peaks);
  arrays["offsets"] = py::array_t<std::int64_t>(count + 1, batch.offsets.data());
  py::dict alarms, errors;
  for (size_t s = 0; s < count; ++s) {
    const Outcome& outcome = batch.outcomes[s];
    peaks[s] = outcome.peak;
    if (!outcome.error.empty()) {
      errors[py::int_(s)] = outcome.error;
    } else if (outcome.alarm) {
      alarms[py::int_(s)] = py::make_tuple(describe(*outcome.alarm), outcome.recovered);
    }
  }
  return py::make_tuple(arrays, alarms, errors);
}

}  // namespace

void bind_monitor(py::module_& module) {
  py::class_<Lexicon>(module, "Lexicon").def(py::init(&make_lexicon));
  py::class_<Settings>(module, "MonitorSettings")
      .def(py::init<double, double, double, std::optional<size_t>>());
  // A tracker keeps the GIL, which is also what makes it safe to share between threads.
  py::class_<Tracker>(module, "Tracker")
      .def(py::init<const Lexicon&, Settings>(), py::keep_alive<1, 2>())
      .def("observe",
           [](Tracker& tracker, py::handle speaker, py::handle text, py::handle kind,
              py::handle embedding) {
             tracker.observe(read_turn(speaker, text, kind, embedding, tracker.reading().turn + 1));
           })
      .def("reading", py::overload_cast<const Tracker&>(describe))
      .def("__sizeof__", &Tracker::bytes)
      .def("save", [](Tracker& tracker) { return py::bytes(tracker.save()); })
      .def("restore", &Tracker::restore);
  module.def("follow_sessions", follow_sessions);
}

}  // namespace dissensus
