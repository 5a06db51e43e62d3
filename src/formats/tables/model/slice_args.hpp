#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "meaning/activity.hpp"

namespace tracebraid::tables {

class ArgsWriter {
public:
  /// One JSON object of the payloads of a slice's two events, and its notes. A field of the end
  /// gets "end_" before its name where the begin has one like it, as in a merged trace.
  void append(TextBuffer& out, const meaning::Slice& slice);

private:
  struct Key {
    std::uint32_t slot;
    std::string json;  ///< With the comma before it and the colon after it.
  };
  /// For one class of begins and one of ends.
  struct Keys {
    std::vector<Key> of_begin;
    std::vector<Key> of_end;
    std::set<std::string> taken;
  };

  const Keys& keys_of(const meaning::Slice& slice);

  std::map<std::pair<const EventClass*, const EventClass*>, Keys> keys_;
};

}  // namespace tracebraid::tables
