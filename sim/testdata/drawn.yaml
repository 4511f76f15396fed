version: 1
name: drawn-1
about: 110 workers of 4.43799s, heavy tail, hanging outage, hanging outage
timeout: 1m47.747131015s
phases:
  - {duration: 16m8.287896654s, rate: 11.174383794978747, workers: 110, service: 4.437986193s, spread: 1.03472316855002}
  - {duration: 10m20.884712612s, outage: hang}
  - {duration: 9m47.955125305s, outage: none}
  - {duration: 11m15.124934189s, outage: hang}
  - {duration: 13m47.516211523s, outage: none}
---
version: 1
name: drawn-2
about: 55 workers of 2.81ms, slow calls mixed in, cancels, flaky, ramp
timeout: 926.515742ms
phases:
  - {duration: 895.774165ms, rate: 7439.3698311541975, cancels: 0.3094623831868557, workers: 55, service: 2.810596ms, spread: 0.1525131388175991, slow_share: 0.03518362063548426, slow: 32.112527ms}
  - {duration: 1.681502687s, errors: 0.31565082075245465}
  - {duration: 671.500626ms, errors: 0}
  - {duration: 994.97175ms, ramp_to: 50208.92956857334}
  - {duration: 735.870445ms, rate: 7439.3698311541975}
---
version: 1
name: drawn-3
about: 125 workers of 88.54ms, contention, cancels, calm, lost workers
timeout: 2.569096757s
phases:
  - {duration: 13.329092232s, rate: 512.4913196007686, cancels: 0.2823429706203931, workers: 125, service: 88.54423ms, spread: 0.46627624117132604, contention: 0.4428132980809397}
  - {duration: 23.354525906s}
  - {duration: 10.810787728s}
  - {duration: 19.446292635s, workers: 51}
  - {duration: 9.5324246s, workers: 125}
---
version: 1
name: drawn-4
about: 808 workers of 121.46ms, slow calls mixed in, contention, slowdown, lost workers
timeout: 2m58.598634709s
phases:
  - {duration: 1m38.17022312s, rate: 189.78208188188253, workers: 808, service: 121.455601ms, spread: 0.8366078753098114, slow_share: 0.3491646168343081, slow: 6.802544878s, contention: 0.17439669685520487}
  - {duration: 1m30.157405482s, service: 201.096786ms, slow: 11.263127474s}
  - {duration: 1m26.72296747s, service: 121.455601ms, slow: 6.802544878s}
  - {duration: 2m30.804494154s, workers: 353}
  - {duration: 1m20.282092873s, workers: 808}
---
version: 1
name: drawn-5
about: 9 workers of 430µs, idle spell
timeout: 14.526127ms
phases:
  - {duration: 426.204283ms, rate: 7606.280926450128, workers: 9, service: 429.702µs, spread: 0.8102487763431664}
  - {duration: 704.582964ms, rate: 0}
  - {duration: 405.120715ms, rate: 7606.280926450128}
---
version: 1
name: drawn-6
about: 148 workers of 374.64ms, 10 instances, idle spell
timeout: 3.393510198s
phases:
  - {duration: 1m41.254054324s, rate: 77.55245987887753, instances: 10, workers: 148, service: 374.640001ms, spread: 0.46768679712566585}
  - {duration: 3m3.721395438s, rate: 0}
  - {duration: 1m27.400394144s, rate: 77.55245987887753}
---
version: 1
name: drawn-7
about: 16 workers of 1.96ms, network, 2 instances, lull
timeout: 202.747444ms
phases:
  - {duration: 2.723345936s, rate: 2571.143008530341, instances: 2, workers: 16, service: 1.959503ms, spread: 0.3874524685196813, network: 2.192431ms}
  - {duration: 4.986774489s, rate: 723.2075677973738}
  - {duration: 2.242614893s, rate: 2571.143008530341}
---
version: 1
name: drawn-8
about: 56 workers of 174.76ms, contention, lull
timeout: 1.979008253s
phases:
  - {duration: 59.367833902s, rate: 145.22453051822703, workers: 56, service: 174.764121ms, spread: 0.2612668771898548, contention: 0.4845802824207585}
  - {duration: 1m0.225319892s, rate: 23.929752742471692}
  - {duration: 40.445636515s, rate: 145.22453051822703}
---
version: 1
name: drawn-9
about: 45 workers of 1.40558s, heavy tail, calm
timeout: 13.66404459s
phases:
  - {duration: 8m26.944844602s, rate: 16.209072014796604, workers: 45, service: 1.405577547s, spread: 1.1691698523228615}
  - {duration: 11m35.754140199s}
  - {duration: 5m16.092159393s}
---
version: 1
name: drawn-10
about: 55 workers of 1.02114s, heavy tail, hanging outage, new mix
timeout: 2m53.741186199s
phases:
  - {duration: 6m45.949238398s, rate: 36.24272667163025, workers: 55, service: 1.021140865s, spread: 1.4660867071580777}
  - {duration: 4m49.65697424s, outage: hang}
  - {duration: 5m42.896855925s, outage: none}
  - {duration: 12m37.020506641s, workers: 153, slow_share: 0.17221025090152395, slow: 11.589000166s}
  - {duration: 6m31.415166958s, workers: 55, slow_share: 0, slow: 0s}
---
version: 1
name: drawn-11
about: 18 workers of 272.3ms, slow calls mixed in, network, batches, errors, flaky
timeout: 9m5.077877289s
phases:
  - {duration: 28m34.899227314s, rate: 2.89477986159396, batch: 3, workers: 18, service: 272.298214ms, spread: 0.2924208148234694, slow_share: 0.21058253913487832, slow: 16.569395454s, network: 415.958157ms, errors: 0.05736717920875537}
  - {duration: 36m22.638874874s, errors: 0.07197823241006639}
  - {duration: 19m32.391573871s, errors: 0.05736717920875537}
---
version: 1
name: drawn-12
about: 104 workers of 8.64ms, pareto tail, network, ramp
timeout: 318.798617ms
phases:
  - {duration: 2.245094467s, rate: 2256.074454565018, workers: 104, service: 8.637029ms, shape: pareto, spread: 0.6095666227557601, network: 1.563947ms}
  - {duration: 4.130508025s, ramp_to: 23509.906665679762}
  - {duration: 1.778237906s, rate: 2256.074454565018}
---
version: 1
name: drawn-13
about: 6 workers of 270µs, slow calls mixed in, lull, retries
timeout: 17.825505ms
retries: 1
backoff: 1.743953ms
phases:
  - {duration: 485.038888ms, rate: 11944.293392064805, workers: 6, service: 270.27µs, spread: 0.10668011103650638, slow_share: 0.0648239029230081, slow: 1.488314ms}
  - {duration: 704.241573ms, rate: 984.1504110958923}
  - {duration: 276.815509ms, rate: 11944.293392064805}
---
version: 1
name: drawn-14
about: 36 workers of 61.32ms, lull, lull
timeout: 1.182537084s
phases:
  - {duration: 27.556226874s, rate: 363.7109469197914, workers: 36, service: 61.3195ms, spread: 0.3680344496062986}
  - {duration: 25.468936835s, rate: 91.87622529881675}
  - {duration: 21.991747195s, rate: 363.7109469197914}
  - {duration: 33.147988008s, rate: 45.12271127246343}
  - {duration: 20.62515106s, rate: 363.7109469197914}
---
version: 1
name: drawn-15
about: 79 workers of 12.67ms, exponential, bounded queue, from the start, flaky, retries
timeout: 378.550595ms
retries: 2
backoff: 63.087067ms
phases:
  - {duration: 9.179298621s, rate: 1843.4887785256446, workers: 79, service: 12.671556ms, shape: exponential, spread: 0.7693223957727586, max_queue: 16, errors: 0.22085761788969188}
  - {duration: 4.13669815s, errors: 0}
---
version: 1
name: drawn-16
about: 1 workers of 8.63942s, pareto tail, lost workers, slowdown
timeout: 5m49.291291135s
phases:
  - {duration: 11h59m57.08734s, rate: 0.04966764231159727, workers: 1, service: 8.639417468s, shape: pareto, spread: 0.5386782474015552}
  - {duration: 21h28m6.04917669s}
  - {duration: 11h15m54.571072572s}
  - {duration: 22h0m24.646062515s, service: 34.587246623s}
  - {duration: 11h29m36.340387461s, service: 8.639417468s}
---
version: 1
name: drawn-17
about: 916 workers of 4.39ms, network, contention, batches, ramp, failing outage, retries
timeout: 162.582326ms
retries: 1
backoff: 8.269809ms
phases:
  - {duration: 328.71972ms, rate: 105750.98184015832, batch: 83, workers: 916, service: 4.389267ms, spread: 0.14776344252948992, network: 3.828726ms, contention: 0.5262020769700568}
  - {duration: 394.85754ms, ramp_to: 367503.6776873643}
  - {duration: 284.942742ms, rate: 105750.98184015832}
  - {duration: 157.894373ms, outage: fail}
  - {duration: 305.310809ms, outage: none}
---
version: 1
name: drawn-18
about: 10 workers of 2.39012s, exponential, bounded queue, from the start, slowdown, lull
timeout: 1m34.289245214s
phases:
  - {duration: 36m40.762270902s, rate: 1.3655361815980194, workers: 10, service: 4.232621919s, shape: exponential, spread: 0.3837950177624435, max_queue: 2}
  - {duration: 19m16.613713945s, service: 2.390120394s}
  - {duration: 39m26.32080194s, rate: 0.1394315177098271}
  - {duration: 18m40.352167096s, rate: 1.3655361815980194}
---
version: 1
name: drawn-19
about: 35 workers of 8.62944s, spike, new mix
timeout: 23m9.064877933s
phases:
  - {duration: 40m11.563974594s, rate: 3.187188336987636, workers: 35, service: 8.629435109s, spread: 0.6399297460931167}
  - {duration: 12m6.073296275s, rate: 36.400645970162195}
  - {duration: 29m50.993703184s, rate: 3.187188336987636}
  - {duration: 47m19.104041571s, workers: 44, slow_share: 0.0701198604301609, slow: 43.472139216s}
  - {duration: 32m40.7217974s, workers: 35, slow_share: 0, slow: 0s}
---
version: 1
name: drawn-20
about: 5 workers of 504.2ms, bounded queue, batches, longer route, hanging outage
timeout: 25.273392227s
phases:
  - {duration: 8m24.198198s, rate: 5.011781071052874, batch: 2, workers: 5, service: 504.198198ms, spread: 0.6768608524398838, max_queue: 6}
  - {duration: 13m12.515245785s, network: 986.106176ms}
  - {duration: 6m19.843731439s, network: 0s}
  - {duration: 3m33.917353699s, outage: hang}
  - {duration: 4m20.270507154s, outage: none}
---
version: 1
name: drawn-21
about: 30 workers of 216.34ms, pareto tail, network, contention, slowdown, slowdown, retries
timeout: 32.110653913s
retries: 2
backoff: 443.59211ms
phases:
  - {duration: 1m30.216123967s, rate: 75.02915851617298, workers: 30, service: 216.337931ms, shape: pareto, spread: 0.4412535934513506, network: 22.113172ms, contention: 0.14044498157168622}
  - {duration: 1m59.332289835s, service: 917.186027ms}
  - {duration: 1m15.365283762s, service: 216.337931ms}
  - {duration: 1m12.690622755s, service: 366.240584ms}
  - {duration: 1m16.742918311s, service: 216.337931ms}
---
version: 1
name: drawn-22
about: 11 workers of 39.95ms, slow calls mixed in, from the start, overload
timeout: 10.274164709s
phases:
  - {duration: 1m10.432143075s, rate: 353.318994692761, workers: 11, service: 39.946861ms, spread: 0.6922407432067378, slow_share: 0.12300765912115263, slow: 604.260557ms}
  - {duration: 1m19.263031815s, rate: 73.49603164551924}
---
version: 1
name: drawn-23
about: 12 workers of 5.06735s, slow calls mixed in, 23 instances, errors, ramp
timeout: 16m30.374584481s
phases:
  - {duration: 3h11m58.781659027s, rate: 0.4049372582510117, instances: 23, workers: 12, service: 5.067349336s, spread: 0.24450855376872244, slow_share: 0.20520174440534966, slow: 1m1.205742733s, errors: 0.010246141827239805}
  - {duration: 5h9m49.050829554s, ramp_to: 2.204264540236546}
  - {duration: 2h46m45.328140915s, rate: 0.4049372582510117}
---
version: 1
name: drawn-24
about: 127 workers of 1.26ms, contention, long overload
timeout: 52.263466ms
phases:
  - {duration: 352.164071ms, rate: 17428.51595771116, workers: 127, service: 1.264978ms, spread: 0.33821665418386476, contention: 0.1107665643747033}
  - {duration: 1.077022116s, rate: 216674.88902361022}
  - {duration: 243.452162ms, rate: 17428.51595771116}
---
version: 1
name: drawn-25
about: 14 workers of 14.09ms, heavy tail, new mix
timeout: 5.269773416s
phases:
  - {duration: 8.384739285s, rate: 752.2107134637184, workers: 14, service: 14.086362ms, spread: 1.4844221766518746}
  - {duration: 10.677705153s, workers: 44, slow_share: 0.17194171578093848, slow: 191.307127ms}
  - {duration: 4.284595085s, workers: 14, slow_share: 0, slow: 0s}
---
version: 1
name: drawn-26
about: 203 workers of 700µs, batches, errors, slowdown
timeout: 23.363916ms
phases:
  - {duration: 137.845517ms, rate: 226753.08709675513, batch: 24, workers: 203, service: 699.566µs, spread: 0.12592427750376586, errors: 0.010806997817812388}
  - {duration: 226.467572ms, service: 1.987434ms}
  - {duration: 75.513545ms, service: 699.566µs}
---
version: 1
name: drawn-27
about: 16 workers of 380µs, slow calls mixed in, bounded queue, longer route, overload, retries
timeout: 108.324475ms
retries: 1
backoff: 1.386084ms
phases:
  - {duration: 223.618437ms, rate: 16826.525297275733, workers: 16, service: 381.749µs, spread: 0.79048182723622, slow_share: 0.1706890889217736, slow: 2.337533ms, max_queue: 2}
  - {duration: 318.151564ms, network: 1.965491ms}
  - {duration: 142.610784ms, network: 0s}
  - {duration: 331.692554ms, rate: 61755.76164595012}
  - {duration: 197.649837ms, rate: 16826.525297275733}
---
version: 1
name: drawn-28
about: 22 workers of 3.98ms, exponential, longer route, longer route
timeout: 207.24427ms
phases:
  - {duration: 1.973190446s, rate: 1279.8817996230007, workers: 22, service: 3.975042ms, shape: exponential, spread: 0.4097481204234671}
  - {duration: 2.256307114s, network: 4.005975ms}
  - {duration: 1.337484883s, network: 0s}
  - {duration: 1.935475838s, network: 12.008304ms}
  - {duration: 1.737078821s, network: 0s}
---
version: 1
name: drawn-29
about: 70 workers of 19.09ms, contention, errors, hanging outage
timeout: 722.161492ms
phases:
  - {duration: 9.803335744s, rate: 1242.353874062665, workers: 70, service: 19.093696ms, spread: 0.683688564939452, contention: 0.6389990159392787, errors: 0.04202055574426175}
  - {duration: 5.781104153s, outage: hang}
  - {duration: 7.518515986s, outage: none}
---
version: 1
name: drawn-30
about: 4 workers of 160.81ms, heavy tail, network, cancels, quota
timeout: 9.630572689s
phases:
  - {duration: 5m35.023877083s, rate: 9.188630768408045, cancels: 0.11416118037836019, workers: 4, service: 160.811461ms, spread: 1.3834638701164899, network: 98.721495ms}
  - {duration: 7m30.956719421s, quota: 3.2140410689650576}
  - {duration: 5m32.320266826s, quota: 0}
---
version: 1
name: drawn-31
about: 16 workers of 121.26ms, lost workers, new mix
timeout: 6.605939288s
phases:
  - {duration: 1m6.624195135s, rate: 25.83381272628367, workers: 16, service: 121.260237ms, spread: 0.5409576785933837}
  - {duration: 2m12.832080156s, workers: 3}
  - {duration: 1m6.200645264s, workers: 16}
  - {duration: 2m9.232247584s, workers: 21, slow_share: 0.1324436224454294, slow: 435.544795ms}
  - {duration: 36.990336119s, workers: 16, slow_share: 0, slow: 0s}
---
version: 1
name: drawn-32
about: 12 workers of 1.16s, slowdown
timeout: 2m13.232885578s
phases:
  - {duration: 13m25.556009722s, rate: 5.631499367939618, workers: 12, service: 1.160000654s, spread: 0.5514841144298389}
  - {duration: 13m33.19929562s, service: 5.625939485s}
  - {duration: 11m6.156888861s, service: 1.160000654s}
---
version: 1
name: drawn-33
about: 12 workers of 6.46ms, exponential, 21 instances, longer route
timeout: 494.027781ms
phases:
  - {duration: 4.483899305s, rate: 1251.7937423940134, instances: 21, workers: 12, service: 6.456815ms, shape: exponential, spread: 0.3808868264358082}
  - {duration: 5.181550001s, network: 6.29578ms}
  - {duration: 3.37493247s, network: 0s}
---
version: 1
name: drawn-34
about: 148 workers of 820µs, contention, calm, overload
timeout: 26.945686ms
phases:
  - {duration: 133.124108ms, rate: 45608.05536190573, workers: 148, service: 820.932µs, spread: 0.12375990397870114, contention: 0.9558688925934856}
  - {duration: 259.248213ms}
  - {duration: 116.846671ms}
  - {duration: 111.533185ms, rate: 332180.6247291033}
  - {duration: 131.689736ms, rate: 45608.05536190573}
---
version: 1
name: drawn-35
about: 2 workers of 73.07ms, bounded queue, from the start, lull, new mix
timeout: 24.610440839s
phases:
  - {duration: 3m29.197990002s, rate: 0.9518960912306663, workers: 2, service: 73.066204ms, spread: 0.7012122664299669, max_queue: 3}
  - {duration: 2m31.01547871s, rate: 12.896009029590731}
  - {duration: 3m6.361680926s, workers: 7, slow_share: 0.2950562526701603, slow: 797.536293ms}
  - {duration: 2m16.478578945s, workers: 2, slow_share: 0, slow: 0s}
---
version: 1
name: drawn-36
about: 4 workers of 590µs, exponential, flaky, ramp
timeout: 5.27539ms
phases:
  - {duration: 735.71375ms, rate: 3499.1472188108864, workers: 4, service: 588.571µs, shape: exponential, spread: 0.18414119715163313}
  - {duration: 1.296550037s, errors: 0.0404140307474986}
  - {duration: 469.530345ms, errors: 0}
  - {duration: 964.271559ms, ramp_to: 13060.883509288906}
  - {duration: 640.20114ms, rate: 3499.1472188108864}
---
version: 1
name: drawn-37
about: 31 workers of 5.23ms, batches, quota, ramp
timeout: 46.164172ms
phases:
  - {duration: 984.772809ms, rate: 1925.3911391433721, batch: 10, workers: 31, service: 5.225206ms, spread: 0.21520153907941753}
  - {duration: 1.382613648s, quota: 386.847721046815}
  - {duration: 840.286429ms, quota: 0}
  - {duration: 830.713546ms, ramp_to: 11524.832396662565}
  - {duration: 960.824377ms, rate: 1925.3911391433721}
---
version: 1
name: drawn-38
about: 69 workers of 232.24ms, long overload, spike
timeout: 7.405397413s
phases:
  - {duration: 1m20.780472347s, rate: 151.52925081051814, workers: 69, service: 232.243858ms, spread: 0.4290205052513326}
  - {duration: 2m21.596068252s, rate: 480.7346026726153}
  - {duration: 1m10.144277017s, rate: 151.52925081051814}
  - {duration: 27.273903903s, rate: 1860.4270969416239}
  - {duration: 1m19.480688106s, rate: 151.52925081051814}
---
version: 1
name: drawn-39
about: 39 workers of 331.79ms, heavy tail, contention, batches, quota, lost workers
timeout: 9.814334778s
phases:
  - {duration: 3m13.799592462s, rate: 56.75381808370317, batch: 4, workers: 39, service: 331.793941ms, spread: 1.5560292907619195, contention: 0.1299036182722137}
  - {duration: 5m47.952603665s, quota: 12.808956273653731}
  - {duration: 2m0.168609867s, quota: 0}
  - {duration: 4m49.943198192s, workers: 13}
  - {duration: 1m43.278217105s, workers: 39}
---
version: 1
name: drawn-40
about: 1 workers of 17.59ms, flaky
timeout: 284.272045ms
phases:
  - {duration: 2m26.544308333s, rate: 30.350296975448106, workers: 1, service: 17.585317ms, spread: 0.8963623193975424}
  - {duration: 3m7.539974451s, errors: 0.03585878396938308}
  - {duration: 2m0.945760415s, errors: 0}
---
version: 1
name: drawn-41
about: 7 workers of 12.57ms, contention, longer route, hanging outage
timeout: 552.33071ms
phases:
  - {duration: 8.980206428s, rate: 424.4698384325715, workers: 7, service: 12.572289ms, spread: 0.1677021361254698, contention: 0.3434661296708195}
  - {duration: 8.934433522s, network: 18.031321ms}
  - {duration: 8.001665112s, network: 0s}
  - {duration: 6.367683138s, outage: hang}
  - {duration: 5.376914019s, outage: none}
---
version: 1
name: drawn-42
about: 25 workers of 923.11ms, network, longer route, failing outage
timeout: 1m56.046702358s
phases:
  - {duration: 14m46.19022432s, rate: 9.461036668235431, workers: 25, service: 923.114817ms, spread: 0.37824586143578853, network: 1.6794128s}
  - {duration: 28m8.74328664s, network: 5.378770522s}
  - {duration: 7m42.129135988s, network: 1.6794128s}
  - {duration: 8m36.377538501s, outage: fail}
  - {duration: 10m35.452465892s, outage: none}
---
version: 1
name: drawn-43
about: 71 workers of 169.25ms, network, calm, lull
timeout: 6.216119381s
phases:
  - {duration: 57.212701183s, rate: 172.8950254403154, workers: 71, service: 169.254241ms, spread: 0.21037844896222319, network: 264.005542ms}
  - {duration: 1m27.866277545s}
  - {duration: 39.625875411s}
  - {duration: 1m36.774480612s, rate: 53.467433330694504}
  - {duration: 48.090871878s, rate: 172.8950254403154}
---
version: 1
name: drawn-44
about: 67 workers of 147.97ms, slow calls mixed in, from the start, slowdown, ramp
timeout: 3m36.877822234s
phases:
  - {duration: 1m4.904410597s, rate: 200.01797337958695, workers: 67, service: 427.558544ms, spread: 0.46981313767390354, slow_share: 0.030327526020150066, slow: 5.411407257s}
  - {duration: 45.264509774s, service: 147.966298ms, slow: 1.87273979s}
  - {duration: 2m17.575838002s, ramp_to: 1021.6083037952515}
  - {duration: 1m0.403782292s, rate: 200.01797337958695}
---
version: 1
name: drawn-45
about: 439 workers of 5.79ms, lost workers
timeout: 281.817955ms
phases:
  - {duration: 527.464236ms, rate: 14859.29279384798, workers: 439, service: 5.78892ms, spread: 0.13433268773818413}
  - {duration: 570.543931ms, workers: 114}
  - {duration: 468.350665ms, workers: 439}
---
version: 1
name: drawn-46
about: 33 workers of 2.06782s, heavy tail, quota
timeout: 38.467688681s
phases:
  - {duration: 14m44.780513284s, rate: 3.7914423297872557, workers: 33, service: 2.067821412s, spread: 1.2249560646116402}
  - {duration: 23m0.538878428s, quota: 1.9864815816260177}
  - {duration: 12m57.844772848s, quota: 0}
---
version: 1
name: drawn-47
about: 24 workers of 510µs, bounded queue, from the start, long overload, ramp, retries
timeout: 17.945301ms
retries: 3
backoff: 2.162241ms
phases:
  - {duration: 789.842136ms, rate: 106373.18254070525, workers: 24, service: 508.457µs, spread: 0.3829207418239372, max_queue: 2}
  - {duration: 260.245748ms, rate: 26006.85413838569}
  - {duration: 224.518487ms, ramp_to: 126448.09160420226}
  - {duration: 200.631318ms, rate: 26006.85413838569}
---
version: 1
name: drawn-48
about: 39 workers of 5.09ms, bounded queue, batches, spike, spike
timeout: 92.788428ms
phases:
  - {duration: 1.067617822s, rate: 5993.06588034693, batch: 11, workers: 39, service: 5.092354ms, spread: 0.5130798789592522, max_queue: 25}
  - {duration: 352.304455ms, rate: 53970.67856052899}
  - {duration: 961.869736ms, rate: 5993.06588034693}
  - {duration: 523.065395ms, rate: 39660.53026792421}
  - {duration: 876.378514ms, rate: 5993.06588034693}
---
version: 1
name: drawn-49
about: 5 workers of 2.31685s, network, failing outage, lull
timeout: 35.898300551s
phases:
  - {duration: 38m36.84898s, rate: 0.39578063859661206, workers: 5, service: 2.31684898s, spread: 0.8041001329197542, network: 735.774716ms}
  - {duration: 26m41.320494082s, outage: fail}
  - {duration: 20m4.766298568s, outage: none}
  - {duration: 1h9m32.468901289s, rate: 0.0270372161475084}
  - {duration: 32m40.973574076s, rate: 0.39578063859661206}
---
version: 1
name: drawn-50
about: 113 workers of 5.66909s, contention, batches, spike, overload
timeout: 3m49.292320427s
phases:
  - {duration: 20m4.054869238s, rate: 5.470301605711934, batch: 22, workers: 113, service: 5.669091676s, spread: 0.732677690686926, contention: 0.25677263873890005}
  - {duration: 6m16.581209231s, rate: 187.73991955162597}
  - {duration: 12m55.894659612s, rate: 5.470301605711934}
  - {duration: 29m51.496394067s, rate: 33.8015683268634}
  - {duration: 12m26.594840717s, rate: 5.470301605711934}
---
version: 1
name: drawn-51
about: 17 workers of 35.34ms, slow calls mixed in, flaky
timeout: 10.153123629s
phases:
  - {duration: 2m51.147935294s, rate: 12.490787663313935, workers: 17, service: 35.340993ms, spread: 0.8319581170413051, slow_share: 0.3937356784741447, slow: 832.324381ms}
  - {duration: 2m44.225597628s, errors: 0.09518140021822637}
  - {duration: 2m43.013232518s, errors: 0}
---
version: 1
name: drawn-52
about: 183 workers of 1.25ms, contention, 4 instances, idle spell, failing outage
timeout: 42.258591ms
phases:
  - {duration: 164.362754ms, rate: 49898.92495947974, instances: 4, workers: 183, service: 1.253266ms, spread: 0.18095363595895303, contention: 0.14958545589019756}
  - {duration: 270.057442ms, rate: 0}
  - {duration: 151.359029ms, rate: 49898.92495947974}
  - {duration: 161.74363ms, outage: fail}
  - {duration: 125.752444ms, outage: none}
---
version: 1
name: drawn-53
about: 40 workers of 9.73447s, lull, lull
timeout: 1m46.314498773s
phases:
  - {duration: 20m16.80908825s, rate: 2.663929908986382, workers: 40, service: 9.734472706s, spread: 0.8559523027982724}
  - {duration: 18m47.463885833s, rate: 0.39730871703244636}
  - {duration: 17m49.562937953s, rate: 2.663929908986382}
  - {duration: 18m7.549534233s, rate: 0.36483957618104795}
  - {duration: 17m3.65725889s, rate: 2.663929908986382}
---
version: 1
name: drawn-54
about: 135 workers of 376.45ms, network, quota
timeout: 12.29889697s
phases:
  - {duration: 1m51.541407407s, rate: 178.33319955750918, workers: 135, service: 376.45225ms, spread: 0.2453597349872534, network: 435.001467ms}
  - {duration: 2m20.127292441s, quota: 94.09771589007855}
  - {duration: 1m15.096109892s, quota: 0}
---
version: 1
name: drawn-55
about: 11 workers of 690µs, pareto tail, 8 instances, quota
timeout: 6.818223ms
phases:
  - {duration: 523.821212ms, rate: 10901.217704708522, instances: 8, workers: 11, service: 691.444µs, shape: pareto, spread: 0.4247724659803184}
  - {duration: 901.710777ms, quota: 2824.9717362190972}
  - {duration: 481.307937ms, quota: 0}
---
version: 1
name: drawn-56
about: 19 workers of 91.58ms, contention, batches, lull
timeout: 783.917193ms
phases:
  - {duration: 40.166682894s, rate: 117.00589208208564, batch: 7, workers: 19, service: 91.580037ms, spread: 0.34696697983556063, contention: 0.3306747416534652}
  - {duration: 35.643356728s, rate: 26.32491150940981}
  - {duration: 33.735045515s, rate: 117.00589208208564}
---
version: 1
name: drawn-57
about: 24 workers of 139.89ms, heavy tail, network, cancels, flaky
timeout: 2.612338847s
phases:
  - {duration: 1m8.996834887s, rate: 58.03585968580697, cancels: 0.212033373963894, workers: 24, service: 139.887352ms, spread: 1.0981864283505742, network: 120.072908ms}
  - {duration: 1m0.572803564s, errors: 0.09346364729408231}
  - {duration: 42.335662432s, errors: 0}
---
version: 1
name: drawn-58
about: 150 workers of 2.86ms, pareto tail, network, contention, 4 instances, from the start, slowdown, overload
timeout: 240.790414ms
phases:
  - {duration: 847.199723ms, rate: 40653.839813789375, instances: 4, workers: 150, service: 9.103117ms, shape: pareto, spread: 0.43323136156203745, network: 3.500622ms, contention: 0.23245462868086936}
  - {duration: 262.806857ms, service: 2.858094ms}
  - {duration: 431.503457ms, rate: 111188.76695356097}
  - {duration: 314.212479ms, rate: 40653.839813789375}
---
version: 1
name: drawn-59
about: 1 workers of 16.94ms, heavy tail, hanging outage, slowdown
timeout: 3.0710648s
phases:
  - {duration: 1m24.675145s, rate: 15.20238410167311, workers: 1, service: 16.935029ms, spread: 1.1864248239435526}
  - {duration: 55.178835498s, outage: hang}
  - {duration: 1m21.328227973s, outage: none}
  - {duration: 1m27.786214387s, service: 62.895249ms}
  - {duration: 1m2.401825325s, service: 16.935029ms}
---
version: 1
name: drawn-60
about: 1 workers of 149.29ms, slowdown, spike
timeout: 6.223118391s
phases:
  - {duration: 12m26.44545s, rate: 1.2056896428634125, workers: 1, service: 149.28909ms, spread: 0.3974489008114781}
  - {duration: 17m5.70593399s, service: 296.712651ms}
  - {duration: 8m55.389500521s, service: 149.28909ms}
  - {duration: 3m42.594260638s, rate: 77.4988901688426}
  - {duration: 9m39.04267352s, rate: 1.2056896428634125}
