// The kernel's tracers "function_graph", which records each call and return, and "function", which
// records calls alone.

#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/linux/ftrace_vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class FunctionGraph final : public FtraceVocabulary {
public:
  explicit FunctionGraph(Model& model) : FtraceVocabulary(model) {
    on("funcgraph_entry", &FunctionGraph::enter);
    on("funcgraph_exit tracebraid:funcgraph_exit", &FunctionGraph::leave);
    on("function", &FunctionGraph::call);
  }

private:
  struct Return : Fields {
    FieldSlot depth = required("depth");
  };
  struct Entry : Return {
    FieldSlot function = required("func");
  };
  struct Call : Fields {
    FieldSlot function = required("ip");
  };

  void enter(Occurrence& event, const Entry& field) {
    model().begin(event, model().task_track(event), intern(event.label(field.function)),
                  {family_, event.number(field.depth)});
  }

  /// The depth tells which call ends, also where the returns of deeper ones were lost.
  void leave(Occurrence& event, const Return& field) {
    model().unwind(event, model().task_track(event), {family_, event.number(field.depth)});
    event.drawn = event.drawn || event.ref.type().is_synthetic();
  }

  /// Nothing tells when it returned, so its slice has no duration.
  void call(Occurrence& event, const Call& field) {
    model().instant(event, model().task_track(event), intern(event.label(field.function)));
  }

  NameId family_ = intern("kernel function");
};

}  // namespace

std::unique_ptr<Vocabulary> function_graph_vocabulary(Model& model) {
  return std::make_unique<FunctionGraph>(model);
}

}  // namespace tracebraid::meaning
