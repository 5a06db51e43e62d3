// JSON Lines and CSV: the same seven columns, for programs to read.

#include <algorithm>
#include <array>

#include "base/digits.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/text/print.hpp"
#include "formats/text/printer.hpp"
#include "model/json.hpp"

namespace tracebraid::text {
namespace {

constexpr std::string_view csv_header = "ts,err,source,stream,name,fields,context\n";

void append_or(TextBuffer& out, std::int64_t value, std::int64_t absent,
               std::string_view otherwise) {
  if (value == absent) {
    out << otherwise;
  } else {
    append_signed(out, value);
  }
}

class JsonlPrinter final : public Printer {
public:
  explicit JsonlPrinter(const Braid& braid)
      : streams_(braid, [&](TextBuffer& out, std::size_t source, const Stream& stream) {
          append_json_string(out << R"(,"source":)", braid.sources()[source]->description.name);
          append_json_string(out << R"(,"stream":)", stream.name);
        }) {}

  void append(TextBuffer& out, const EventRun& run) override {
    for (const EventRef event : run.events) {
      append_or(out << R"({"ts":)", event.row->time, no_time, "null");
      append_or(out << R"(,"err":)", event.row->error, no_bound, "null");
      out << streams_.of(event) << names_.get(event.type(), name_of);
      fields_.append_payload(out, event);
      fields_.append_context(out << R"(,"context":)", event);
      out << "}\n";
    }
  }

private:
  static Phrase name_of(const EventClass& type) {
    return Phrase(written_by([&](TextBuffer& out) {
      append_json_string(out << R"(,"name":)", type.name);
      out << R"(,"fields":)";
    }));
  }

  StreamLabels streams_;
  ClassCache<Phrase> names_;
  JsonFields fields_;
};

class CsvPrinter final : public Printer {
public:
  explicit CsvPrinter(const Braid& braid)
      : streams_(braid, [&](TextBuffer& out, std::size_t source, const Stream& stream) {
          append_csv_cell(out << ',', braid.sources()[source]->description.name);
          append_csv_cell(out << ',', stream.name);
        }) {}

  [[nodiscard]] std::string_view header() const override { return csv_header; }

  void append(TextBuffer& out, const EventRun& run) override {
    for (const EventRef event : run.events) {
      append_or(out, event.row->time, no_time, "");
      append_or(out << ',', event.row->error, no_bound, "");
      out << streams_.of(event) << names_.get(event.type(), name_of);
      fields_.append_payload(json_, event);
      move_json_to_cell(out);
      fields_.append_context(json_, event);
      move_json_to_cell(out);
      out << '\n';
    }
  }

private:
  static Phrase name_of(const EventClass& type) {
    return Phrase(written_by([&](TextBuffer& out) { append_csv_cell(out << ',', type.name); }));
  }

  /// Our JSON starts with a brace and has no control character, so only its quotes need care.
  void move_json_to_cell(TextBuffer& out) {
    char* at = (out << ",\"").room(2 * json_.size());
    for (const char character : json_) {
      at[0] = at[1] = character;
      at += character == '"' ? 2 : 1;
    }
    out.commit(at);
    out << '"';
    json_.clear();
  }

  StreamLabels streams_;
  ClassCache<Phrase> names_;
  JsonFields fields_;
  TextBuffer json_;
};

}  // namespace

bool is_printed_records(std::string_view head) {
  constexpr std::array first_lines{
      R"({"ts":*,"err":*,"source":"*","stream":"*","name":*)",
      "*?.????????? ±* +0.000000000 */* *",
      "[*?.?????????] (+?.*) *",  // As babeltrace2 prints, with deltas and without.
      "[*?.?????????] *: { * = * }",
  };
  const std::string_view line = head.substr(0, head.find('\n'));
  return head.starts_with(csv_header) || std::ranges::any_of(first_lines, [&](const char* form) {
           return glob_matches(form, line);
         });
}

std::unique_ptr<Printer> make_jsonl_printer(const Braid& braid) {
  return std::make_unique<JsonlPrinter>(braid);
}

std::unique_ptr<Printer> make_csv_printer(const Braid& braid) {
  return std::make_unique<CsvPrinter>(braid);
}

}  // namespace tracebraid::text
