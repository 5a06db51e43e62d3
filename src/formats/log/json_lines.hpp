#pragma once

#include <memory>

#include "formats/log/grammar.hpp"

namespace tracebraid::log {

/// Reads lines that each hold a JSON object. Not for sharing between threads, nor are its copies.
class JsonObjects {
public:
  JsonObjects();

  /// Calls `take` for each member that is not null; one that is nested comes as its JSON. Their
  /// text holds until the next call. False if `line` is no object.
  bool read(std::string_view line, const std::function<void(const Value&)>& take);

private:
  struct State;

  std::shared_ptr<State> state_;
};

/// For `journalctl -o json`.
[[nodiscard]] LineParser journal_json_parser();

}  // namespace tracebraid::log
