// --qv-simplify among measurements, resets and conditions.
// RUN: split-file %s %t
// DEFINE: %{check} = qopt --from=qasm --qv-batch --qv-simplify --emit=program | \
// DEFINE:   grep -Ev '^(input|qubit|bit) |^v[0-9]+ = ([-0-9]|parameter|[a-z]+ v)' | FileCheck %s \
// DEFINE:   --implicit-check-not='{{^[a-z]}}' --check-prefix
// RUN: cat %t/head %t/within | %{check}=WITHIN
// RUN: cat %t/head %t/across | %{check}=ACROSS
// RUN: cat %t/head %t/apart | %{check}=APART
// RUN: cat %t/head %t/angles | %{check}=ANGLES
// RUN: cat %t/head %t/collapse | %{check}=COLLAPSE

//--- head
include "stdgates.inc";
input float t;
qubit[3] q;
bit c = measure q[0];

//--- within
// WITHIN:      {{^}}measure q0 -> b0
// WITHIN-NEXT: {{^}}v{{[0-9]+}} = b0
// WITHIN-NEXT: {{^}}if
// WITHIN-NEXT: {{^}}rzz({{.*}}) q1 q2
// WITHIN-NEXT: {{^}}end
if (c) { h q[1]; h q[1]; cx q[1], q[2]; rz(t) q[2]; cx q[1], q[2]; } else { y q[1]; y q[1]; }

//--- across
// ACROSS:      {{^}}measure q0 -> b0
// ACROSS-NEXT: {{^}}v{{[0-9]+}} = b0
// ACROSS-NEXT: {{^}}if
// ACROSS-NEXT: {{^}}s q1
// ACROSS-NEXT: {{^}}end
// ACROSS-NEXT: {{^}}measure q1 -> b1
// ACROSS-NEXT: {{^}}reset q1
h q[2]; rz(t) q[1];
if (c) t q[1];
bit d = measure q[1];
if (c) t q[1];
rz(-t) q[1]; h q[2];
reset q[1];

//--- apart
// APART:      {{^}}measure q0 -> b0
// APART-NEXT: {{^}}v{{[0-9]+}} = b0
// APART-NEXT: {{^}}x q2 if q1
// APART-NEXT: {{^}}if
// APART-NEXT: {{^}}z q2
// APART-NEXT: {{^}}end
// APART-NEXT: {{^}}x q2 if q1
// APART-NEXT: {{^}}z q1
// APART-NEXT: {{^}}if
// APART-NEXT: {{^}}z q1
// APART-NEXT: {{^}}end
// APART-NEXT: {{^}}reset q1
// APART-NEXT: {{^}}z q1
cx q[1], q[2]; if (c) z q[2]; cx q[1], q[2];
z q[1]; if (c) z q[1];
reset q[1]; z q[1];

//--- angles
// A rotation cannot join one that comes before the outcome in its angle.
// ANGLES:      {{^}}measure q0 -> b0
// ANGLES-NEXT: {{^}}v{{[0-9]+}} = b0
// ANGLES-NEXT: {{^}}rx({{.*}}) q2
// ANGLES-NEXT: {{^}}measure q1 -> b1
// ANGLES-NEXT: {{^}}v{{[0-9]+}} = b1
// ANGLES-NEXT: {{^}}rx({{.*}}) q2
rx(t) q[2]; rx(c) q[2];
bit d = measure q[1];
rx(2 * t + c) q[2]; rx(d) q[2];

//--- collapse
// With its later gates gone, the measurement must not become terminal.
// COLLAPSE:      {{^}}measure q0 -> b0
// COLLAPSE-NEXT: {{^}}v{{[0-9]+}} = b0
h q[0]; h q[0];
