#include "engine/runtime/shared_state.h"

#include "engine/abi/job.h"

namespace olap {
namespace {

SharedState private_state;
SharedState* state = &private_state;

}  // namespace

SharedState& shared_state() {
  return *state;
}

}  // namespace olap

size_t olap_shared_state_size() {
  return sizeof(olap::SharedState);
}

void olap_attach_shared_state(void* memory) {
  olap::state = static_cast<olap::SharedState*>(memory);
}
