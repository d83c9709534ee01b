// RUN: qopt %s --split-input-file --verify-diagnostics --qv-bufferize

func.func @unknown_op(%x: tensor<4xf64>) {
  // expected-error @+1 {{cannot bufferize 'other.use': its effect on tensors is unknown}}
  "other.use"(%x) : (tensor<4xf64>) -> ()
  return
}

// -----

func.func @op_without_a_bufferization(%x: tensor<4xf64>) -> tensor<4xi64> {
  // expected-error @+1 {{op was not bufferized}}
  %bits = tensor.bitcast %x : tensor<4xf64> to tensor<4xi64>
  return %bits : tensor<4xi64>
}

// -----

// expected-error @+1 {{a result of unknown rank}}
func.func private @unranked() -> tensor<*xf64>

// -----

// expected-error @+1 {{has an encoding, or holds no numbers}}
func.func private @opaque(tensor<2x!other.thing>)

// -----

// expected-error @+1 {{returns both tensors and memrefs}}
func.func private @both() -> (tensor<2xf64>, memref<2xf64>)

// -----

func.func private @taken(tensor<2xf64>)
func.func @address_of_a_function() {
  // expected-error @+1 {{cannot bufferize 'func.constant'}}
  %f = func.constant @taken : (tensor<2xf64>) -> ()
  return
}

// -----

func.func @carries_a_memref(%x: tensor<2xf64>, %a: memref<2xf64>, %b: memref<2xf64>, %c: i1) {
  // expected-error @+1 {{whose 'arith.select' already yields memrefs}}
  %either = arith.select %c, %a, %b : memref<2xf64>
  return
}

// -----

// expected-error @+1 {{unless it is one block that ends in 'func.return'}}
func.func @two_blocks(%x: tensor<2xf64>) {
  cf.br ^next
^next:
  return
}

// -----

func.func private @use(tensor<*xf64>)
func.func @chooses_an_unranked_tensor(%a: tensor<*xf64>, %b: tensor<*xf64>, %c: i1) {
  // expected-error @+1 {{on a tensor of unknown rank}}
  %either = scf.if %c -> tensor<*xf64> {
    scf.yield %a : tensor<*xf64>
  } else {
    scf.yield %b : tensor<*xf64>
  }
  call @use(%either) : (tensor<*xf64>) -> ()
  return
}
