// A task that waits inside a branch becomes a function of its own.
// RUN: hclopt %s -outline-async-bodies | FileCheck %s
// DEFINE: %{run} = --run --arg 1 | FileCheck %s --check-prefix=RESULT --match-full-lines
// RUN: hclopt %s %{run}
// RUN: hclopt %s -outline-async-bodies %{run}

// CHECK: async.func
func.func @main(%waits: i1) -> i1 {
  %first = async.execute { async.yield }
  %second = async.execute {
    scf.if %waits {
      async.await %first : !async.token
    }
    async.yield
  }
  async.await %second : !async.token
  return %waits : i1
}

// RESULT: 1
