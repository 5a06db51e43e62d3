// Anyone's events: NAME_begin and NAME_end, and the like, are a slice called NAME.

#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class Suffixes final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    static constexpr Term<Suffixes> terms[] = {
        {"?*_begin ?*_entry ?*_enter", &Suffixes::begin, "id?"},
        {"?*_end ?*_exit", &Suffixes::end, "id?"},
    };
    const std::string_view name = candidate.type.name;
    return bind_by_table<Suffixes>(*this, terms, candidate.type,
                                   intern(name.substr(0, name.rfind('_'))), handlers);
  }

private:
  void begin(Occurrence& event) {
    model().begin(event, model().track_of(event), event.name, {event.name, event.key(0)});
  }
  void end(Occurrence& event) {
    model().end(event, model().track_of(event), {event.name, event.key(0)});
  }
};

}  // namespace

std::unique_ptr<Vocabulary> suffix_vocabulary(Model& model) {
  return std::make_unique<Suffixes>(model);
}

}  // namespace tracebraid::meaning
