package probe
import ("testing";"os";"syscall";"fmt")
func TestLab(t *testing.T){ for _,n:=range []string{"long","dense","tiny"}{ var a,b syscall.Rusage; syscall.Getrusage(0,&a); for range 4 {f,_:=os.Open("/tmp/dlab/"+n); var s Session; for m:=range Messages(f){s.Add(m)}}; syscall.Getrusage(0,&b); fmt.Println(n,(b.Utime.Nano()+b.Stime.Nano()-a.Utime.Nano()-a.Stime.Nano())/4e6) } }
