// Anyone's events: NAME_begin and NAME_end, and the like, are a slice called NAME.

#include "meaning/vocabularies/all.hpp"

namespace tracebraid::meaning {
namespace {

class Suffixes final : public Vocabulary {
public:
  explicit Suffixes(Model& model) : Vocabulary(model) {
    on("?*_begin ?*_entry ?*_enter", &Suffixes::begin);
    on("?*_end ?*_exit", &Suffixes::end);
  }

private:
  struct Edge : Fields {
    NameId stem = intern(event_name().substr(0, event_name().rfind('_')));
    FieldSlot id = optional("id");
  };

  void begin(Occurrence& event, const Edge& edge) {
    model().begin(event, model().track_of(event), edge.stem, {edge.stem, event.key(edge.id)});
  }
  void end(Occurrence& event, const Edge& edge) {
    model().end(event, model().track_of(event), {edge.stem, event.key(edge.id)});
  }
};

}  // namespace

std::unique_ptr<Vocabulary> suffix_vocabulary(Model& model) {
  return std::make_unique<Suffixes>(model);
}

}  // namespace tracebraid::meaning
