#pragma once

#include "formats/perfetto/events/packets.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::perfetto::events {

/// Observes the events that have a level, a tag and a message, and writes them as Android's log
/// lines, which are what the viewer's log panel shows.
class LogLines final : public meaning::Vocabulary {
public:
  LogLines(meaning::Model& model, const Layout& layout);

  /// Moves the packets made so far to `out`.
  void flush(ProtoWriter& out);

private:
  struct Entry : meaning::Fields {
    meaning::FieldSlot level = needed(payload("level"));
    meaning::FieldSlot tag = needed(payload("tag"));
    meaning::FieldSlot message = needed(payload("message"));
  };

  void write(meaning::Occurrence& event, const Entry& entry);

  const Layout& layout_;
  TextBuffer packets_;
};

}  // namespace tracebraid::perfetto::events
