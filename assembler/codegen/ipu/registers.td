// The two register files. Integers and addresses live in the main file, and floats in the auxiliary one.

let Namespace = "Ipu" in {
  def low_word : SubRegIndex<32>;
  def high_word : SubRegIndex<32, 32>;

  foreach n = 0...11 in
    def M#n : Register<"$m"#n>, DwarfRegNum<[n]>;
  foreach n = 0...7 in
    def A#n : Register<"$a"#n>, DwarfRegNum<[!add(n, 16)]>;

  let isConstant = true in {
    def WORKER_BASE : Register<"$mworker_base">, DwarfRegNum<[12]>;
    def VERTEX_BASE : Register<"$mvertex_base">, DwarfRegNum<[13]>;
    def MZERO : Register<"$mzero">, DwarfRegNum<[15]>;
    def AZERO : Register<"$azero">, DwarfRegNum<[31]>;
  }

  let SubRegIndices = [low_word, high_word], CoveredBySubRegs = true in {
    foreach n = !range(0, 10, 2) in
      def MM#n : RegisterWithSubRegs<"$m"#n#":"#!add(n, 1),
                                     [!cast<Register>("M"#n), !cast<Register>("M"#!add(n, 1))]>;
    foreach n = !range(0, 8, 2) in
      def AA#n : RegisterWithSubRegs<"$a"#n#":"#!add(n, 1),
                                     [!cast<Register>("A"#n), !cast<Register>("A"#!add(n, 1))]>;
  }
}

def Main : RegisterClass<"Ipu", [i32], 32, (add (sequence "M%u", 0, 11), WORKER_BASE, VERTEX_BASE, MZERO)>;
// A call through a pointer sets the return address before it jumps.
def Callee : RegisterClass<"Ipu", [i32], 32, (sequence "M%u", 0, 9)>;
// Only inline assembly uses these.
def MainPair : RegisterClass<"Ipu", [untyped], 32, (sequence "MM%u", 0, 8, 2)> { let Size = 64; }

// A single half lies in the low lane, and the high lane may then hold anything.
def Aux : RegisterClass<"Ipu", [f32, v2f16, f16], 32, (add (sequence "A%u", 0, 7), AZERO)>;
def AuxPair : RegisterClass<"Ipu", [v2f32, v4f16], 64, (sequence "AA%u", 0, 6, 2)>;

// What a call leaves alone. The callee saves these, and the return address in $m10.
def Preserved : CalleeSavedRegs<(add M7, M8, M9, A6, A7)>;
def Saved : CalleeSavedRegs<(add M10, Preserved)>;
