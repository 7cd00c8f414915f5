    <app>
        <name>denoise</name>
        <user_friendly_name>Non-local means</user_friendly_name>
    </app>
    <app>
        <name>lucas</name>
        <user_friendly_name>Mersenne primality tests</user_friendly_name>
    </app>
    <app>
        <name>pairsum</name>
        <user_friendly_name>Pair sums</user_friendly_name>
    </app>
