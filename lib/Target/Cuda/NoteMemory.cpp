// A kernel's inputs are bare pointers. To copy what they lead to, the runtime has to know where each array ends.
// Memory that is not noted is no fault: a kernel that reaches it gives up, and its stage runs on the host.
#include "Target/Cuda/Passes.h"

#include "Target/Cuda/Launch.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

namespace sgc {
namespace {

using enum RuntimeFunction;

// Nothing that such a body makes outlives its element, other than as part of a container.
bool isPlainBody(const Block* block) {
  return block->parent && block->parent->is<Stage>() && !containsOp<Launch>(block);
}

void walkHostOps(const Block* block, llvm::function_ref<void(Op*)> visit) {
  if (isPlainBody(block) || endsInThrow(block)) return;
  for (Op* op : block->ops) {
    visit(op);
    for (const Block* nested : op->blocks) walkHostOps(nested, visit);
  }
}

class MemoryNoter {
public:
  MemoryNoter(Module& module, llvm::ArrayRef<Function*> functions) : b(module, nullptr) {
    for (const Function* function : functions) {
      expose(function->body->yields);
      walkHostOps(function->body, [&](const Op* op) { survey(op); });
    }
  }

  void noteFunction(Block* body) {
    noteWithin(body);
    if (touchesShadowsOfShards || !containsOp<Launch>(body)) return;
    bool isFirst = true;
    b.rewrite(body, [&](Op* op) {
      b.location = op->location;
      if (std::exchange(isFirst, false)) callRuntime(b, allow_shadows_on_device, {});
      body->append(op);
    });
  }

private:
  void noteWithin(Block* block) {
    if (isPlainBody(block) || endsInThrow(block)) return;
    Values endingHere;
    b.rewrite(block, [&](Op* op) {
      for (Block* nested : op->blocks) noteWithin(nested);
      b.location = op->location;
      if (op->is<Delete>()) callRuntime(b, forget_memory, op->operands);
      if (op->is<Stage>() && !enclosingStage(block) && mayLaunch(op->as<Stage>())) noteGlobals();
      const Allocate* allocation = op->as<Allocate>();
      if (allocation && allocation->sharded && allocation->region == Region::tape && !touchesShadowsOfShards) {
        b.module.handOverResults(
            op, b.create<RuntimeCall>({allocation->count(), b.size(allocation->size)}, {}, sharded_zeros));
        return;
      }
      block->append(op);
      noteResults(op);
      if (endsWithBlock(op) && exposed.contains(op->result())) endingHere.push_back(op->result());
    });
    b.within(block, [&] {
      for (Value* memory : endingHere) callRuntime(b, forget_memory, memory);
    });
  }

  static bool mayLaunch(const Stage* stage) { return stage->kernel() || containsOp<Launch>(stage->body()); }

  void expose(llvm::ArrayRef<Value*> values) {
    for (Value* value : values) exposed.insert(rootOf(value));
  }

  void survey(const Op* op) {
    for (const Block* nested : op->blocks) expose(nested->yields);
    if (op->is<ScalarAccess>()) expose(llvm::ArrayRef(op->operands).drop_front());
    else if (!op->is<AddressOp, Contract, Delete, NativeCall, Primitive, Stage, Guard, Marker>() &&
             !comparesAddresses(op))
      expose(op->operands);
    if (const GlobalVariable* global = op->as<GlobalVariable>(); global && !global->standard && global->address.empty())
      globals.try_emplace(global->name, global);
    touchesShadowsOfShards |= op->is<Varying>() && op->result()->type.isPointer();
  }

  void noteObject(RuntimeFunction function, Value* pointer, llvm::StringRef type) {
    callRuntime(b, function, pointer)->type = type;
  }

  // Any of them may have changed since the last stage.
  void noteGlobals() {
    for (const auto& [name, global] : globals)
      noteObject(note_object, b.createLike(global, {})->result(),
                 b.module.keep("std::remove_reference_t<decltype(" + name.str() + ")>"));
  }

  void noteArray(Value* memory, Value* count, std::int64_t size) {
    if (exposed.contains(memory)) callRuntime(b, note_memory, {memory, count, b.size(size)});
  }

  void noteResults(const Op* op) {
    if (const Allocate* memory = op->as<Allocate>()) noteArray(op->result(), memory->countOrOne(b), memory->size);
    if (const Table* table = op->as<Table>())
      noteArray(op->result(), b.size(std::ssize(table->entries)), Type(table->element).size());
    if (const Text* text = op->as<Text>()) noteArray(op->result(), b.size(std::ssize(text->bytes) + 1), 1);
    if (const Adopt* output = op->as<Adopt>())
      callRuntime(b, note_output, {op->result(), output->storage(), output->count(), b.size(output->size)});
    // Borrowed elements may have been copied to the tape.
    if (const Elements* elements = op->as<Elements>(); elements && elements->retained)
      b.onlyIf(b.ne(op->result(), elements->data()),
               [&] { noteArray(op->result(), elements->count(), elements->size); });
    if (const Primitive* primitive = op->as<Primitive>(); primitive && !op->is<Deliver>()) noteResultOf(primitive);
    if (const NativeCall* call = op->as<NativeCall>(); call && !call->known.destroys && !call->catches)
      noteWrittenBy(call);
  }

  // With no record, the primitive has handed on its argument, whose shadow need not be a whole object.
  void noteResultOf(const Primitive* op) {
    noteObject(note_object, op->results[0], op->resultType);
    if (!op->recorded) return;
    b.onlyIf(b.ne(op->results[2], b.zero(Scalar::Ptr)),
             [&] { noteObject(note_shadow, op->results[1], op->resultType); });
  }

  // It may have made or resized a vector. Walking a large object in every iteration of a loop would cost too much.
  void noteWrittenBy(const NativeCall* call) {
    if (isInLoop(call->parent)) return;
    for (const HandedArgument& argument : call->handed())
      if (argument.isWritable() && argument.bytes > 8 && !argument.isOpaque && !argument.isRuntimeValue &&
          !argument.type.empty())
        noteObject(note_object, argument.value, argument.type);
  }

  Builder b;
  llvm::DenseSet<const Value*> exposed; // the roots of pointers that a kernel may come by
  llvm::MapVector<llvm::StringRef, const GlobalVariable*> globals;
  bool touchesShadowsOfShards = false; // outside stages and primitives, so they cannot stay on the device
};

} // namespace

bool noteMemory(Module& module, llvm::ArrayRef<Function*> functions) {
  if (llvm::none_of(functions, [](const Function* each) { return containsOp<Launch>(each->body); })) return false;
  MemoryNoter noter(module, functions);
  for (Function* function : functions) noter.noteFunction(function->body);
  return true;
}

} // namespace sgc
