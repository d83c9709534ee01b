#pragma anything
defcalgrammar "openpulse";
defcal x $0 { play(d0, { 1 }); }
extern f(int) -> bit;
stretch s; bit c;
@note text
box [durationof({ U(0, 0, 0) $1; })] { delay[s] $0; CX $7, $0; } /* comment */
c = measure $7;
end;
