#pragma once

#include "meaning/vocabularies/linux/dialects.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {

/// For events that have the kernel's own names and fields: those of ftrace, and of the tracers that
/// record through it.
class FtraceVocabulary : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) final {
    const LinuxDialect& dialect = dialect_of(candidate.type);
    const std::string name = dialect.usual_name(candidate.type.name);
    return &dialect != &lttng_dialect() &&
           bind_kernel_event({candidate.type, model().output.names, name, dialect.fields},
                             handlers);
  }

protected:
  virtual bool bind_kernel_event(const Fields& fields, std::vector<Handler>& handlers) {
    return bind_terms(fields, handlers);
  }

  /// The track of the thread's process, or its own while that is not known.
  static TrackId process_track_of(Machine& machine, Thread& thread) {
    return thread.pid != 0 ? machine.process_track(thread.pid) : machine.track_of(thread);
  }
};

}  // namespace tracebraid::meaning
