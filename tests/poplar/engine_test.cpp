// Devices, and the ways in which an Engine and its host meet.

#include <gcl/Collectives.hpp>
#include <gcl/TileAllocation.hpp>
#include <poplar/CycleCount.hpp>
#include <poplar/DeviceManager.hpp>
#include <poplar/IPUModel.hpp>
#include <poplar/RandomSeed.hpp>
#include <pva/pva.hpp>

#include "model.hpp"

namespace tilevm::test {
namespace {

using namespace poplar::program;
using poplar::INT;
using poplar::Tensor;

TEST_CASE("devices describe the chip") {
  const auto manager = poplar::DeviceManager::createDeviceManager();
  const std::vector<poplar::Device> devices = manager.getDevices(poplar::TargetType::IPU, 4);
  REQUIRE(devices.size() == 16);
  CHECK(devices[1].attach());
  CHECK(devices[1].getDriverIDs() == std::vector<unsigned>{4, 5, 6, 7});
  CHECK(manager.getChildDeviceIds(devices[1].getId()) == devices[1].getDriverIDs());
  CHECK(devices[1].getTarget().getNumTiles() == 4 * 1472);
  CHECK(devices[1].createVirtualDevice(2).getTarget().getNumTiles() == 8);
  CHECK(manager.getDevices(poplar::TargetType::IPU, 3).empty());

  CHECK(poplar::Device::createCPUDevice().getTarget().getNumTiles() == 1);

  poplar::IPUModel model("ipu1");
  const poplar::Target target = model.createDevice().getTarget();
  CHECK(target.getNumTiles() == 1216);
  CHECK(target.getBytesPerTile() == 256 * 1024);
  CHECK(toString(target.getTargetType()) == "IPU");
  CHECK(target.getTypeLimitsLowestAs<int>(poplar::SHORT) == -32768);
  CHECK_THROWS_AS(target.getTypeLimitsMaxAs<int>(poplar::UNSIGNED_INT), poplar::poplar_error);
  // popops::map generates code that compiles only if bool has no vectors.
  CHECK(target.getVectorWidth(poplar::BOOL) == 1);
  CHECK(target.getVectorWidth(poplar::HALF) == 4);
  CHECK(target.createVirtualTarget(1, 0).getNumTiles() == 0);
  CHECK_THROWS_AS(poplar::Graph(target.createVirtualTarget(1, 0)), poplar::invalid_machine_model);
  model.numWorkerContexts = 4;
  CHECK_THROWS_AS(model.createDevice(), poplar::invalid_machine_model);
  CHECK_THROWS_AS(poplar::IPUModel("ipu3"), poplar::invalid_machine_model);
}

TEST_CASE("what is left out is an error that says so") {
  const poplar::Target target = poplar::Target::createIPUTarget(2, "ipu2");
  CHECK_CONTAINS(
      message_of<poplar::poplar_error>([&] { poplar::Graph(target, poplar::replication_factor(2)); }),
      "replication is not implemented");
  CHECK_CONTAINS(message_of<poplar::poplar_error>([] { pva::openReport("profile.pop"); }),
                 "pva is not implemented");
  poplar::Graph graph(target);
  Sequence program;
  CHECK_CONTAINS(message_of<poplar::poplar_error>([&] { gcl::getMinIoTiles(graph); }),
                 "gcl is not implemented");
  CHECK_CONTAINS(
      message_of<poplar::poplar_error>([&] { gcl::allGatherCrossReplica(graph, Tensor(), program, {}); }),
      "gcl is not implemented");
}

TEST_CASE("graphs and programs can be written as text") {
  TestGraph test;
  const Tensor value = test.variable(poplar::FLOAT, {}, 0, "a \"name\"");
  const Repeat program(2, test.execute("Divide", 0, {{"value", value}, {"divisor", 2}}));
  std::ostringstream text;
  test.graph.outputComputeGraph(text, {program});
  dumpProgram(test.graph, program, text);
  for (const char* part : {"s0 [shape=box, label=\"Divide\"];", "v0 [label=\"a \\\"name\\\"\"];", "s0 -> v0;",
                           "v0 -> s0;", R"([{"children":[],"name":"Divide","type":"Execute"}])"})
    CHECK_CONTAINS(text.str(), part);
}

TEST_CASE("a serialised graph lists its variables and vertices") {
  TestGraph test;
  const Tensor values = test.variable(poplar::FLOAT, {3}, 2, "values");
  test.graph.setTileMapping(values[2], 1);
  const Execute program = test.execute("Divide", 0, {{"value", values[0]}, {"divisor", values[1]}});
  std::ostringstream json;
  test.graph.serialize(json, {program}, poplar::SerializationFormat::JSON);
  for (
      const char* part :
      {R"("computeSets":[{"name":"Divide","vertices":{"Divide":1}}])", R"("type":"Execute")",
       R"("mapping":[{"begin":0,"end":2,"tile":2},{"begin":2,"end":3,"tile":1}],"name":"values","shape":[3])"})
    CHECK_CONTAINS(json.str(), part);

  // By RFC 8949: the tag 55799, a map of one pair, a string of one letter, and 100 in a byte of its own.
  std::ostringstream cbor;
  serializeToCBOR(cbor, poplar::ProfileValue::Map{{"n", 100}});
  CHECK(cbor.str() == "\xd9\xd9\xf7\xa1\x61n\x18\x64");
}

TEST_CASE("time stamps count the cycles of the runs between them") {
  TestGraph test;
  const Tensor value = test.variable(poplar::FLOAT, {}, 0);
  const poplar::Executable executable =
      compileGraph(test.graph, {Repeat(5, test.execute("Divide", 1, {{"value", value}, {"divisor", 2}}))});
  poplar::Engine engine(executable);
  engine.load(test.device);
  engine.run();
  engine.resetExecutionProfile();
  const poplar::Engine::TimerTimePoint start = engine.getTimeStamp();
  engine.run(0, "", poplar::RuntimeOptions({{"target.syncMethod", "polling"}}));
  const std::uint64_t cycles = engine.getExecutionProfile()["simulation"]["cycles"].asUint();
  CHECK(cycles > 0);
  CHECK_CONTAINS(engine.reportTiming(start, engine.getTimeStamp()),
                 "on the device (" + std::to_string(cycles) + " cycles)");
}

TEST_CASE("a remote buffer's rows may be arrays, which must be large enough") {
  TestGraph test;
  test.graph.addRemoteBuffer("far", INT, 2, 3);
  poplar::Engine engine = test.loaded({Sequence()});
  std::vector<int> row{7, 8};
  engine.copyToRemoteBuffer(gccs::ArrayRef(row), "far", 2);
  row = {0, 0};
  engine.copyFromRemoteBuffer<int>("far", row, 2);
  CHECK(row == std::vector{7, 8});
  row.pop_back();
  CHECK_CONTAINS(
      message_of<poplar::stream_connection_error>([&] { engine.copyFromRemoteBuffer<int>("far", row, 2); }),
      "has rows of 8 bytes, but the host's has 4");
}

TEST_CASE("a stream goes round its buffer, and a callback may stop the run") {
  TestGraph test;
  const Tensor pair = test.variable(INT, {2}, 1);
  const Sequence echo{Copy(test.graph.addHostToDeviceFIFO("in", INT, 2), pair),
                      Copy(pair.reverse(0), test.graph.addDeviceToHostFIFO("out", INT, 2))};
  poplar::Engine engine = test.loaded({Loop(echo)});
  CHECK_CONTAINS(message_of<poplar::stream_connection_error>([&] { engine.run(); }),
                 "the stream 'in' is not connected");

  std::vector<int> in{1, 2, 3, 4};
  std::vector<int> out;
  CHECK_CONTAINS(
      message_of<poplar::stream_connection_error>([&] { engine.connectStream("in", &in[0], &in[1]); }),
      "moves 8 bytes at a time, but its buffer has 4");
  CHECK_CONTAINS(message_of<poplar::stream_connection_error>([&] { engine.connectStream("otu", in.data()); }),
                 "the graph has no stream 'otu'");
  engine.connectStream("in", gccs::ArrayRef(in));
  engine.connectStreamToCallback("out", [&](void* data) {
    out.insert(out.end(), static_cast<int*>(data), static_cast<int*>(data) + 2);
    if (out.size() == 6) engine.stop();
  });
  engine.run();
  CHECK(out == std::vector{2, 1, 4, 3, 2, 1});
}

TEST_CASE("remote buffers and host functions move whole tensors") {
  TestGraph test;
  const poplar::RemoteBuffer buffer = test.graph.addRemoteBuffer("far", INT, 2, 5);
  const Tensor rows = test.variable(poplar::UNSIGNED_INT, {2}, 0);
  const Tensor data = test.variable(INT, {2, 2}, 3);
  test.graph.createHostWrite("rows", rows);
  const poplar::HostFunction negate = test.graph.addHostFunction("negate", {{INT, 4}}, {{INT, 4}});
  poplar::Engine engine = test.loaded(
      {Sequence{Copy(buffer, data, rows), Call(negate, {data}, {data.transpose()}), Copy(data[0], buffer)}});
  engine.connectHostFunction("negate", 0,
                             [](poplar::ArrayRef<const void*> inputs, poplar::ArrayRef<void*> outputs) {
                               const auto* in = static_cast<const int*>(inputs[0]);
                               std::transform(in, in + 4, static_cast<int*>(outputs[0]), std::negate());
                             });
  for (int row = 0; row < 5; ++row)
    engine.copyToRemoteBuffer(std::array{10 * row, 10 * row + 1}.data(), "far", row);
  engine.writeTensor<unsigned>("rows", poplar::ArrayRef<unsigned>{4, 2});
  engine.run();
  std::array<int, 2> first{};
  engine.copyFromRemoteBuffer("far", first.data(), 0);
  CHECK(first == std::array{-40, -20});

  engine.writeTensor<unsigned>("rows", poplar::ArrayRef<unsigned>{0, 5});
  CHECK_CONTAINS(message_of<poplar::application_runtime_error>([&] { engine.run(); }),
                 "the remote buffer 'far' has no row 5");
  CHECK_THROWS_AS(test.loaded({Call(negate, {data[0]}, {data})}), poplar::control_program_error);
}

// The first three forms are those in Graphcore's tutorials.
TEST_CASE("PrintTensor writes rows of aligned numbers") {
  TestGraph test;
  const auto printed = [&](const Tensor& tensor, const poplar::PrintTensorFmt& format = {}) {
    test.graph.setTileMapping(tensor, 0);
    std::ostringstream out;
    poplar::Engine engine = test.loaded({PrintTensor("v", tensor, format)});
    engine.setPrintTensorStream(out);
    engine.run();
    return out.str();
  };
  const Tensor floats = test.graph.addConstant<float>(poplar::HALF, {2, 2}, {5, 4.5, 4, 3.5});
  const Tensor integers = test.graph.addConstant<int>(INT, {5}, {8, 9, 10, 11, 12});
  CHECK(printed(floats[0]) == "v: [5.0000000 4.5000000]\n");
  CHECK(printed(floats) == "v: [\n [5.0000000 4.5000000]\n [4.0000000 3.5000000]\n]\n");
  CHECK(printed(integers.slice(2, 5)) == "v: [10 11 12]\n");
  CHECK(printed(integers, {4, 1}) == "v: [ 8 ... 12]\n");
  CHECK(printed(floats, poplar::PrintTensorFmt::disableFormatting()) == "v: {{5,4.5},{4,3.5}}\n");
}

TEST_CASE("a program is a value") {
  TestGraph test;
  const Tensor count = test.variable(INT, {}, 0);
  Sequence inner{
      test.execute("CountDown", 0, {{"count", count}, {"goes_on", test.variable(poplar::BOOL, {}, 0)}})};
  const Sequence once{inner};
  inner.add(inner);
  Sequence wrapped = inner;
  for (int turn = 0; turn < 5000; ++turn)
    wrapped = Sequence{wrapped, WriteUndef(count.expand({0}).slice(0, 0))};
  CHECK(test.result_of<int>(Sequence(once, wrapped), count)[0] == -3);
}

TEST_CASE("misusing an Engine or a program is an error") {
  TestGraph test;
  const Tensor number = test.variable(INT, {}, 0, "number");
  test.graph.setInitialValue(number, 4);
  test.graph.createHostRead("number", number);
  poplar::Engine engine(test.graph, {AbortOnCondition(number, "four"),
                                     Switch::switchWithBoundsChecking(number, {{3, Sequence()}})});
  CHECK_CONTAINS(message_of<poplar::application_runtime_error>([&] { engine.run(); }), "has not been loaded");
  CHECK_CONTAINS(message_of<poplar::application_runtime_error>([&] { engine.load(TestGraph(2).device); }),
                 "compiled for 1 ipu2 of 4 tiles, but the device has 1 ipu2 of 2 tiles");
  engine.load(test.device);
  CHECK_CONTAINS(message_of<poplar::application_runtime_error>([&] { engine.run(0); }), "aborted: four");
  CHECK_CONTAINS(message_of<poplar::application_runtime_error>([&] { engine.run(1); }),
                 "no case for the value of 'number'");
  CHECK_THROWS_AS(engine.run(2), poplar::index_error);
  char byte = 0;
  CHECK_THROWS_AS(engine.readTensor("number", &byte, &byte + 1), poplar::stream_connection_error);

  CHECK_THROWS_AS(Copy(number, number.reinterpret(poplar::FLOAT)), poplar::type_error);
  CHECK_THROWS_AS(Copy(number, test.variable(INT, {2}, 0)), poplar::control_program_error);
  CHECK_THROWS_AS(Copy(number, test.graph.addConstant(INT, {}, 1)), poplar::control_program_error);
  CHECK_THROWS_AS(test.loaded({Execute(poplar::ComputeSet(9))}), poplar::control_program_error);
  CHECK_THROWS_AS(test.loaded({}, {{"dbug.instrument", "true"}}), poplar::invalid_option);
}

TEST_CASE("the workers' seeds can be saved and restored") {
  TestGraph test(2);
  Sequence program;
  const Tensor first = getHwSeeds(test.graph, program);
  setHwSeeds(test.graph, first.reverse(0), program);
  const std::vector<unsigned> words = test.result_of<unsigned>(program, first);
  const Tensor second = getHwSeeds(test.graph, program);
  CHECK(words[0] != words[24]);
  CHECK(test.result_of<unsigned>(program, second.reverse(0)) == words);
}

TEST_CASE("cycleCount and the profile agree, and count each turn of a loop") {
  TestGraph test;
  const Execute step =
      test.execute("Divide", 0, {{"value", test.variable(poplar::FLOAT, {}, 1)}, {"divisor", 2}});
  Sequence program{Repeat(10, step)};
  test.graph.createHostRead("cycles", cycleCount(test.graph, program, 3, poplar::SyncType::INTERNAL));
  poplar::Engine engine = test.loaded({program, step});
  const auto profiled = [&] { return engine.getExecutionProfile()["simulation"]["cycles"].asUint(); };
  engine.run(1);
  const std::uint64_t once = profiled();
  engine.resetExecutionProfile();
  engine.run(0);
  std::uint64_t counted = 0;
  engine.readTensor("cycles", &counted);
  // The value goes to the vertex and back, and no exchange takes less than 150 cycles.
  CHECK(once > 2 * 150);
  CHECK(counted == 10 * once);
  CHECK(profiled() == counted);
}

}  // namespace
}  // namespace tilevm::test
