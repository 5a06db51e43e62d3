// The public C++ API, as thinly as Python can take it. What users call is in tracebraid/*.py.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "tracebraid/tracebraid.hpp"

namespace py = pybind11;

namespace tracebraid {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

/// A trace can hold any bytes.
py::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) {
    throw py::error_already_set();
  }
  return py::reinterpret_steal<py::str>(decoded);
}

/// A name that repeats becomes "NAME#2" and so on, as in JSON Lines.
void add_item(py::dict& items, std::string_view name, const py::object& value) {
  py::str key = to_str(name);
  for (int copy = 2; items.contains(key); ++copy) {
    key = to_str(std::string(name) + "#" + std::to_string(copy));
  }
  items[key] = value;
}

py::object to_python(const Value& value) {
  switch (value.kind()) {
    case Kind::unsigned_integer: return py::int_(value.as_unsigned());
    case Kind::signed_integer: return py::int_(value.as_signed());
    case Kind::real: return py::float_(value.as_real());
    case Kind::boolean: return py::bool_(value.as_unsigned() != 0);
    case Kind::text: return to_str(value.as_text());
    case Kind::blob: return py::bytes(value.as_text());
    case Kind::json: return py::module_::import("json").attr("loads")(to_str(value.as_text()));
    case Kind::optional: return value.size() == 0 ? py::none() : to_python(value.item(0));
    case Kind::array: {
      py::list items(value.size());
      for (std::size_t index = 0; index < value.size(); ++index) {
        items[index] = to_python(value.item(index));
      }
      return items;
    }
    case Kind::structure:
    case Kind::variant: break;
  }
  py::dict members;
  for (std::size_t index = 0; index < value.size(); ++index) {
    add_item(members, value.item_name(index), to_python(value.item(index)));
  }
  return members;
}

py::dict to_python(const std::vector<NamedValue>& values) {
  py::dict items;
  for (const NamedValue& each : values) {
    add_item(items, each.name, to_python(each.value));
  }
  return items;
}

/// Empty after the last event.
py::list next_events(Events& events) {
  constexpr std::size_t at_a_time = 256;
  py::list list;
  for (std::optional<Event> event; list.size() < at_a_time && (event = events.next());) {
    const py::tuple items = py::make_tuple(event->time(), event->error(), to_str(event->source()),
                                           to_str(event->stream()), to_str(event->name()),
                                           to_python(event->fields()), to_python(event->context()));
    list.append(py::make_tuple(items, event->id().repeat));
  }
  return list;
}

/// The stream that `open` returns, as the Arrow PyCapsule interface passes it.
template <typename Open>
py::capsule stream_capsule(Open open) {
  static constexpr const char* name = "arrow_array_stream";
  auto stream = std::make_unique<ArrowArrayStream>();
  {
    const py::gil_scoped_release release;
    *stream = open();
  }
  return py::capsule(stream.release(), name, [](PyObject* capsule) {
    const std::unique_ptr<ArrowArrayStream> owned(
        static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule, name)));
    if (owned->release != nullptr) {
      owned->release(owned.get());
    }
  });
}

Timeline open_timeline(const Pairs& inputs, const Pairs& settings,
                       const std::string& solved_clocks) {
  const py::gil_scoped_release release;
  Options options;
  for (const auto& [name, path] : inputs) {
    options.add({.path = path, .name = name});
  }
  for (const auto& [option, value] : settings) {
    options.set(option, value);
  }
  return {std::move(options), solved_clocks};
}

py::list problems_of(const Timeline& timeline) {
  constexpr const char* severities[] = {"note", "warning", "damage"};
  py::list list;
  for (const Problem& problem : timeline.problems()) {
    list.append(py::make_tuple(severities[static_cast<int>(problem.severity)], problem.code,
                               to_str(to_string(problem))));
  }
  return list;
}

py::tuple to_python(const Profile::Frame& frame) {
  return py::make_tuple(to_str(frame.function), to_str(frame.file), frame.line, frame.is_inlined);
}

py::list functions_of(const Profile& profile) {
  py::list rows;
  for (const Profile::Function& function : profile.functions()) {
    const Profile::Thread& thread = profile.threads[function.thread];
    rows.append(py::make_tuple(to_str(thread.source), to_str(thread.name),
                               to_python(profile.frames[function.frame]), function.self,
                               function.total));
  }
  return rows;
}

py::list files_of(const Coverage& coverage) {
  py::list files;
  for (const Coverage::File& file : coverage.files) {
    py::dict functions;
    py::dict lines;
    py::list branches;
    for (const Coverage::Function& function : file.functions) {
      functions[to_str(function.name)] = function.count;
    }
    for (const Coverage::Line& line : file.lines) {
      lines[py::int_(line.number)] = line.count;
    }
    for (const Coverage::Branch& branch : file.branches) {
      branches.append(py::make_tuple(branch.line, branch.address, branch.taken, branch.not_taken));
    }
    files.append(py::make_tuple(to_str(file.path), functions, lines, branches));
  }
  return files;
}

void bind_answers(py::module_& module) {
  py::class_<Profile>(module, "Profile")
      .def("weight", [](const Profile& self) { return static_cast<int>(self.weight); })
      .def("functions", functions_of)
      .def("text", [](const Profile& self, std::size_t top) { return to_text(self, top); })
      .def("folded", to_folded)
      .def("pprof", [](const Profile& self) { return py::bytes(to_pprof(self)); })
      .def("html", [](const Profile& self) { return to_html(self); });
  py::class_<Coverage>(module, "Coverage")
      .def("files", files_of)
      .def("basis",
           [](const Coverage& self) {
             const Coverage::Basis& of = self.basis;
             return std::vector{of.instructions,  of.instructions_without_lines,
                                of.steps,         of.steps_without_code,
                                of.steps_lost,    of.bytes,
                                of.damaged_bytes, of.overflows};
           })
      .def("text", [](const Coverage& self) { return to_text(self); })
      .def("lcov", to_lcov);
  py::class_<View>(module, "View")
      .def("address", &View::address)
      .def("was_fetched", &View::was_fetched)
      .def(
          "wait_for",
          [](const View& self, int milliseconds) {
            return self.wait_for(std::chrono::milliseconds(milliseconds));
          },
          WithoutGil());
}

py::object text_or_none(std::string_view text) {
  return text.empty() ? py::object(py::none()) : py::object(to_str(text));
}

py::tuple episode_of(const Explanation& explanation, std::size_t number) {
  const Episode episode = explanation.episode(number);
  py::list key;
  py::list path;
  for (const auto& [name, value] : episode.key) {
    key.append(py::make_tuple(to_str(name), to_str(value)));
  }
  for (const Step& step : episode.path) {
    path.append(py::make_tuple(step.time, step.duration, step.error, to_str(step.source),
                               text_or_none(step.thread), to_string(step.state),
                               text_or_none(step.by), text_or_none(step.slice), step.tid,
                               text_or_none(step.waiter), step.latency_error));
  }
  return py::make_tuple(key, episode.time, episode.duration, episode.duration_error, path);
}

py::list causes_of(const Explanation& explanation) {
  py::list causes;
  for (const Findings::Cause& cause : explanation.findings().causes) {
    py::dict slices;
    for (const SliceShare& slice : cause.slices) {
      slices[to_str(slice.name)] = slice.percent;
    }
    causes.append(py::make_tuple(to_str(cause.source), text_or_none(cause.thread),
                                 to_string(cause.state), text_or_none(cause.by),
                                 text_or_none(cause.waiter), cause.lost, slices,
                                 text_or_none(cause.doubt), cause.episodes));
  }
  return causes;
}

py::list notes_of(const Explanation& explanation) {
  py::list notes;
  for (const std::string& note : explanation.findings().notes) {
    notes.append(to_str(note));
  }
  return notes;
}

void bind_explanation(py::module_& module) {
  using Self = const Explanation&;
  py::class_<Explanation>(module, "Explanation")
      .def("size", &Explanation::size)
      .def("episode", episode_of)
      .def("causes", causes_of)
      .def("notes", notes_of)
      .def("typical", [](Self self) { return self.findings().typical; })
      .def("worst", [](Self self) { return self.findings().worst; })
      .def("paths", [](Self self) { return stream_capsule([&] { return self.paths(); }); })
      .def("text", [](Self self) { return self.to_text(); })
      .def("html", [](Self self) { return self.to_html(); });
}

Explanation explanation_of(const Timeline& timeline, const std::string& from, const std::string& to,
                           const std::string& slice) {
  return timeline.explain({from, to, slice});
}

Profile profile_of(const Timeline& timeline, std::optional<int> weight, bool inlined) {
  return timeline.profile(
      {weight ? std::optional(static_cast<Profile::Weight>(*weight)) : std::nullopt, inlined});
}

View view_of(const Timeline& timeline, const std::optional<std::string>& ui,
             std::optional<std::uint16_t> port) {
  return timeline.view({.ui = ui.value_or(ViewOptions().ui), .port = port});
}

void bind_timeline(py::module_& module) {
  using Time = std::optional<std::int64_t>;
  using Self = const Timeline&;

  py::class_<Events>(module, "Events").def("next", next_events);
  py::class_<Timeline>(module, "Timeline")
      .def(py::init(&open_timeline))
      .def("events", &Timeline::events)
      .def("problems", problems_of)
      .def("table",
           [](Self self, const std::string& name, bool typed, std::vector<std::string> columns,
              Time begin, Time end) {
             const TableOptions part{std::move(columns), begin, end};
             return stream_capsule(
                 [&] { return typed ? self.event_table(name, part) : self.table(name, part); });
           })
      .def("query",
           [](Self self, const std::string& sql) {
             return stream_capsule([&] { return self.query(sql); });
           })
      .def(
          "merge",
          [](Self self, const std::string& path, const std::string& format, bool compress) {
            self.merge(path, {format, compress});
          },
          WithoutGil())
      .def(
          "summary_json", [](Self self) { return to_json(self.summary()); }, WithoutGil())
      .def("explain", explanation_of, WithoutGil())
      .def("profile", profile_of, WithoutGil())
      .def("coverage", &Timeline::coverage, WithoutGil())
      .def("view", view_of, WithoutGil())
      .def("clocks_json", [](Self self) { return to_json(self.clock_report()); })
      .def("clocks_html", [](Self self) { return to_html(self.clock_report()); })
      .def("solved_clocks", [](Self self) { return py::bytes(self.solved_clocks()); })
      .def("reading_at", &Timeline::reading_at)
      .def("time_of", [](Self self, std::string_view clock, std::uint64_t reading) {
        const PlacedTime placed = self.time_of(clock, reading);
        return std::pair(placed.time, placed.error);
      });
}

void bind_module(py::module_& module) {
  const auto& error = py::register_exception<Error>(module, "Error");
  py::register_exception<UsageError>(module, "UsageError",
                                     py::make_tuple(error, py::handle(PyExc_ValueError)));
  module.def("version", version);
  module.def("parse_input", [](std::string_view text) {
    const Input input = Input::parse(text);
    return py::make_tuple(py::bytes(input.name), py::bytes(input.path));
  });
  module.def("option_help", [] {
    py::list list;
    for (const OptionHelp& option : option_help()) {
      list.append(py::make_tuple(option.name, option.value, option.help));
    }
    return list;
  });
  bind_answers(module);
  bind_explanation(module);
  bind_timeline(module);
}

}  // namespace
}  // namespace tracebraid

PYBIND11_MODULE(_core, module) { tracebraid::bind_module(module); }
